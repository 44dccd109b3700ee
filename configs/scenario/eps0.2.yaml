# @package _global_
eps: 0.2
fraction: 1.0
