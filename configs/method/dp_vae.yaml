target: ppds_bench.kinds.images.methods.dp_vae.DPVAE
version: 1
label: DP-VAE
summary: Conditional variational autoencoder by DP-SGD
order: 75
groups: [images]
seconds: 90
sampling_only: [black, spread, grain]
"off": {grain: 0.0}

departures:
  - {mark: "{grid}-pixel grid", unless: {grid: 32}}
  - {mark: widened codes, unless: {spread: 1}}
  - {mark: pixel noise, unless: {grain: 0}}

settings:
  steps: 1200
  batch_size: null  # null is a hundredth of the data
  clip: 1.0
  grid: 14          # side of the coarse image that is modelled
  code_size: 16
  hidden: 128       # units of the decoder
  beta: 0.4         # weight of a code's divergence from the prior
  spread: 1.2       # factor on the codes' deviation when sampling
  learning_rate: 0.01
  averaging: 0.95   # decay of the generator's weight average
  components: 1     # clusters of each class; more than 1 is the mixture
  rounds: 5         # of noised EM, for the mixture
  black: 0.1        # sampled pixels below this become zero
  grain: 0.5        # the share of each pixel's Bernoulli deviation that samples get

profiles:
  paper:
    {steps: 2000, grid: 32, code_size: 30, hidden: 1000, beta: 1.0, spread: 1.0, learning_rate: 0.001,
    averaging: 0.0, black: 0.0, grain: 0.0}
  smoke: {steps: 12, batch_size: 16, code_size: 4, hidden: 8}

cite: |
  @inproceedings{acs2017mixture,
    author = {Acs, Gergely and Melis, Luca and Castelluccia, Claude and De Cristofaro, Emiliano},
    title = {Differentially Private Mixture of Generative Neural Networks},
    booktitle = {ICDM},
    pages = {715--720},
    year = {2017},
  }
