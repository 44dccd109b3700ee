# @package _global_
profile: smoke
samples: 300
evaluation:
  cnn_epochs: 1
  cnn_rates: [0.02]
