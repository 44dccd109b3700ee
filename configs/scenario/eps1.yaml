# @package _global_
eps: 1.0
fraction: 1.0
