# The SoK's axes, steps and clipping, and then the generator's rate.
factors:
  - {}
  - {steps: 0.5}          # less noise in each step
  - {clip: 0.5}           # less noise, more bias
  - {learning_rate: 0.5}  # the generator follows the noise less
