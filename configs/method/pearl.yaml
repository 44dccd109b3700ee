target: ppds_bench.kinds.images.methods.pearl.PEARL
version: 1
label: PEARL
summary: DP-MERF with a critic that weights the frequencies
order: 73
groups: [images]
seconds: 40
sampling_only: [black]

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}
  - {mark: bounded critic}

settings:
  frequencies: 1500  # each gives a cosine and a sine feature
  bandwidth: 0.3     # the kernel's squared length scale, over the noised mean squared distance
  generator: conv    # conv, linear, or authors: DP-MERF's authors'
  grid: 14           # side of the image that conv and linear draw
  code_size: 10
  steps: 1500
  batch_size: 100
  learning_rate: 0.03
  critic_every: 5    # generator steps for each of the critic
  critic_learning_rate: 0.001
  critic_reach: 1.0  # about the most by which the log weights may scatter
  averaging: 0.99    # decay of the generator's weight average
  black: 0.1         # sampled pixels below this become zero

profiles:
  paper:
    {bandwidth: 1.0, generator: authors, code_size: 5, steps: 3000, learning_rate: 0.01,
    critic_learning_rate: 0.0001, averaging: 0.0, black: 0.0}
  smoke: {frequencies: 200, batch_size: 16, steps: 40}

published:   # accuracy in percent, by eps
  source: arXiv 2210.09929 table 1
  mnist:
    10: {logistic_reg: 76.5, mlp: 78.3, cnn: 78.8}
    1: {logistic_reg: 76.0, mlp: 79.6, cnn: 78.2}
    0.2: {logistic_reg: 76.2, mlp: 77.1, cnn: 77.6}
  fashion_mnist:
    10: {logistic_reg: 72.6, mlp: 73.2, cnn: 64.9}
    1: {logistic_reg: 74.4, mlp: 74.0, cnn: 68.3}
    0.2: {logistic_reg: 70.0, mlp: 70.8, cnn: 68.0}

cite: |
  @inproceedings{liew2022pearl,
    author = {Liew, Seng Pei and Takahashi, Tsubasa and Ueno, Michihiko},
    title = {{PEARL}: Data Synthesis via Private Embeddings and Adversarial Reconstruction Learning},
    booktitle = {ICLR},
    year = {2022},
  }
