target: ppds_bench.kinds.images.methods.p3gm.P3GM
version: 1
label: P3GM
summary: Noised PCA and EM, and a decoder by DP-SGD
order: 76
groups: [images]
seconds: 60
sampling_only: [black, spread, grain]
"off": {grain: 0.0}

departures:
  - {mark: "{grid}-pixel grid", unless: {grid: 32}}
  - {mark: widened codes, unless: {spread: 1}}
  - {mark: pixel noise, unless: {grain: 0}}

settings:
  steps: 400
  batch_size: null        # null is a hundredth of the data
  clip: 1.0
  grid: 14                # side of the coarse image that is modelled
  code_size: 24
  hidden: 96              # units of the decoder
  beta: 0.2               # weight of a code's divergence from the prior
  spread: 1.1             # factor on the codes' deviation when sampling
  learning_rate: 0.005
  averaging: 0.95         # decay of the generator's weight average
  components: 10          # of each class's prior
  rounds: 6               # of noised EM
  sums_share: 0.5         # about that of the budget for PCA and EM
  pretraining_steps: 500  # in which the decoder imitates the PCA
  black: 0.1              # sampled pixels below this become zero
  grain: 0.5              # the share of each pixel's Bernoulli deviation that samples get

profiles:
  paper:
    {steps: 840, batch_size: 300, grid: 32, code_size: 30, hidden: 1000, beta: 1.0, spread: 1.0,
    learning_rate: 0.001, components: 1, rounds: 20, sums_share: 0.75, pretraining_steps: 3000,
    averaging: 0.0, black: 0.0, grain: 0.0}
  smoke: {steps: 12, batch_size: 16, code_size: 4, hidden: 8, components: 2, rounds: 2, pretraining_steps: 3}

cite: |
  @inproceedings{takagi2021p3gm,
    author = {Takagi, Shun and Takahashi, Tsubasa and Cao, Yang and Yoshikawa, Masatoshi},
    title = {{P3GM}: Private High-Dimensional Data Release via Privacy Preserving Phased Generative Model},
    booktitle = {ICDE},
    pages = {169--180},
    year = {2021},
  }
