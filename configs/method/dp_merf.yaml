target: ppds_bench.kinds.images.methods.dp_merf.DPMERF
version: 2
label: DP-MERF
summary: Generator fitted to noised means of random Fourier features
order: 20
groups: [all, images]
seconds: 70
sampling_only: [black]

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}

settings:
  frequencies: 5000      # each gives a cosine and a sine feature
  bandwidth: 0.03        # the kernel's squared length scale, per pixel
  generator: conv        # conv, linear, or the authors' network
  grid: 14               # side of the image that conv and linear draw, and that the kernel then sees
  code_size: 10
  batch_size: 100
  epochs: 5
  steps_per_epoch: 600
  learning_rate: 0.03
  decay: 0.9             # factor on the rate after each epoch
  averaging: 0.99        # decay of the generator's weight average
  black: 0.1             # sampled pixels below this become zero

profiles:
  paper:
    bandwidth: 0.134     # 105 for 28 × 28
    generator: authors
    code_size: 5
    learning_rate: 0.01
    averaging: 0.0
    black: 0.0
  smoke: {frequencies: 200, batch_size: 16, epochs: 1, steps_per_epoch: 40}

# noise=authors. They noise at a sensitivity of 2/N and ours is 1/N, so the multiplier is twice
# their σ. At eps 10 they give none, and σ = 0.5679 is what their conversion asks for.
# Their squared length scales are 105 and 127.
authors:
  mnist:
    non_private: {multiplier: 0, bandwidth: 0.134}
    eps10: {multiplier: 1.1358, bandwidth: 0.134}
    eps1: {multiplier: 10, bandwidth: 0.134}
    eps0.2: {multiplier: 50, bandwidth: 0.134}
    half: {multiplier: 1.1358, bandwidth: 0.134}
  fashion_mnist:
    non_private: {multiplier: 0, bandwidth: 0.162}
    eps10: {multiplier: 1.1358, bandwidth: 0.162}
    eps1: {multiplier: 10, bandwidth: 0.162}
    eps0.2: {multiplier: 50, bandwidth: 0.162}
    half: {multiplier: 1.1358, bandwidth: 0.162}

tables:
  target: ppds_bench.kinds.tables.methods.dp_merf.DPMERF
  version: 1
  groups: [tables]
  sampling_only: []
  authors: {}
  departures: [{mark: learnt bins}]
  settings:
    bins: 32               # about how many a column of numbers is cut into
    columns_share: 0.2     # of the budget, for the counts of single columns
    frequencies: 200
    bandwidth: 0.15        # the kernel's squared length scale, for each column of numbers
    hidden: 128
    batch_size: 256
    steps: 800
    learning_rate: 0.005
  profiles:
    paper: {frequencies: 1000, steps: 8000}
    smoke: {frequencies: 20, hidden: 16, batch_size: 32, steps: 12}
cite: |
  @inproceedings{harder2021dpmerf,
    author = {Harder, Frederik and Adamczewski, Kamil and Park, Mijung},
    title = {{DP-MERF}: Differentially Private Mean Embeddings with Random Features for Practical Privacy-Preserving Data Generation},
    booktitle = {AISTATS},
    series = {PMLR},
    volume = {130},
    pages = {1819--1827},
    year = {2021},
  }
