# The default, then one change at a time.
trials:
  - {}
  - {critic_rate: 0.002}
  - {generator_rate: 0.0005}
  - {batch_size: 1000}
