defaults:
  - _self_
  - method: ???
  - dataset: mnist
  - scenario: eps10
  - profile: fast

delta: 1.0e-5
seed: 0
samples: null             # null: the profile's, the method's or the dataset's number
augment: none             # none or warp
warp_strength: null       # null: the dataset's
classifiers: [all]
device: auto              # auto, cpu or cuda
checkpoint_seconds: 30.0

evaluation:
  backend: fast           # fast, or stock: the libraries' own estimators
  cnn_epochs: 10
  cnn_rates: [0.01, 0.02, 0.05, 0.1]
  round_pixels: false     # round synthetic pixels to 8 bits before scoring
