# @package _global_
eps: 10.0
fraction: 1.0
