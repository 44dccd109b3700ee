# The profile's default, then factors on its settings.
factors:
  - {}
  - {frequencies: 0.4}
  - {steps_per_epoch: 0.4}
  - {bandwidth: 0.5}
  - {bandwidth: 2}
  - {learning_rate: 0.3}
  - {code_size: 2}
  - {batch_size: 2, steps_per_epoch: 0.25}
  - {frequencies: 2, steps_per_epoch: 0.4}
  - {frequencies: 0.4, bandwidth: 2, steps_per_epoch: 0.4}
