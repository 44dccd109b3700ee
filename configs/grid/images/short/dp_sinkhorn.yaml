# Three ways to bear the noise.
factors:
  - {}
  - {steps: 0.5}          # less noise in each step
  - {batch_size: 0.5}     # less noise, from smaller real batches
  - {learning_rate: 0.5}  # the generator follows the noise less
