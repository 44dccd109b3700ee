# The SoK's axis, iterations, and then two more ways to bear the noise.
factors:
  - {}
  - {iterations: 0.5}     # less noise in each step
  - {critics: 2}          # less noise, from smaller shards
  - {learning_rate: 0.5}  # the generator follows the noise less
