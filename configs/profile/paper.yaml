# @package _global_
profile: paper
evaluation:
  cnn_epochs: 50
