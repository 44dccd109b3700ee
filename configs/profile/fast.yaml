# @package _global_
profile: fast
