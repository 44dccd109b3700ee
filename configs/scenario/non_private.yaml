# @package _global_
eps: .inf
fraction: 1.0
