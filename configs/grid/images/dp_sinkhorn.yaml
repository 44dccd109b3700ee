# The profile's default, then factors on its settings. The noise follows from eps and the steps.
factors:
  - {}
  - {steps: 0.25, learning_rate: 2}
  - {steps: 0.25}
  - {steps: 0.06, learning_rate: 4}
  - {learning_rate: 0.4}
  - {learning_rate: 2.5}
  - {batch_size: 0.5}
  - {batch_size: 2, steps: 0.5}
  - {fakes: 0.5}
  - {label_weight: 0.5}
