defaults:
  - _self_
  - scenario: eps10
  - profile: fast

delta: 1.0e-5
noise: calibrated         # to eps; or authors: as published, whatever it costs (public data only)
seed: 0
repeat: 0                 # another draw of samples and classifiers from the same fit
samples: null             # null: the profile's, the method's or the dataset's number
balanced: false           # sample equally many of each class, not in your data's shares
augment: none             # none or warp
warp_strength: null       # null: the dataset's
classifiers: [all]
metrics: null             # null: [default], or for images none when there is no classifier
tuned: true               # use the winner that a sweep saved for this cell, if there is one
fit: null                 # the id of a stored run whose fit to use
facts: null               # the id of a stored run of the same private data, whose learnt facts to use
refit: false              # spend eps again, where an earlier version has spent it
total_eps: null           # the most that all fits on private data in the store may spend
total_delta: 1.0e-5
allow_no_guarantee: false # let a method without a guarantee read your own data
device: auto              # auto, cpu or cuda
checkpoint_seconds: 30.0

evaluation:
  backend: fast           # fast, or stock: the libraries' own estimators
  cnn_epochs: 10
  cnn_rates: [0.01, 0.02, 0.05, 0.1]
  round_pixels: false     # round synthetic pixels to 8 bits before scoring
  features: lenet         # the metrics' feature space: lenet, dinov2 or inception

attack:
  members: null           # records that the attacked fit trains on; null follows the dataset
