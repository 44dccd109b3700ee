target: ppds_bench.kinds.images.methods.dp_mepf.DPMEPF
version: 1
label: DP-MEPF
summary: Generator fitted to noised moments of ImageNet features; uses public data
order: 74
groups: [images]
seconds: 150
sampling_only: [black]
"off": {scaled: false}

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}
  - {mark: pooled features, unless: {side: 16}}
  - {mark: scaled channels, unless: {scaled: false}}
  - {mark: moving average}

settings:
  encoder: imagenet  # ResNet-18's weights: imagenet, or random from the seed
  blocks: 1          # of its 8 that are used after the first convolution
  side: 14           # each feature map is averaged down to this
  scaled: true       # each channel is divided by its deviation on ImageNet
  generator: conv    # conv, linear, or authors: DP-MERF's authors'
  grid: 14           # side of the image that conv and linear draw
  code_size: 16
  steps: 1000
  batch_size: 48
  memory: 0.9        # decay of the running gap between the generator's moments and the noised ones
  learning_rate: 0.06
  averaging: 0.98    # decay of the generator's weight average
  black: 0.1         # sampled pixels below this become zero

profiles:
  paper:
    {blocks: 8, side: 16, scaled: false, generator: authors, code_size: 90, steps: 100000, batch_size: 100,
    memory: 0.99, learning_rate: 0.0001, averaging: 0.0, black: 0.0}
  smoke: {encoder: random, blocks: 0, side: 2, batch_size: 16, steps: 20}

published:   # accuracy in percent, by eps
  source: arXiv 2210.09929 table 1
  mnist:
    10: {logistic_reg: 83.4, mlp: 89.8}
    1: {logistic_reg: 82.5, mlp: 89.3}
    0.2: {logistic_reg: 75.8, mlp: 79.9}
  fashion_mnist:
    10: {logistic_reg: 75.7, mlp: 76.0}
    1: {logistic_reg: 75.4, mlp: 74.7}
    0.2: {logistic_reg: 72.5, mlp: 70.4}

cite: |
  @article{harder2023dpmepf,
    author = {Harder, Frederik and Jalali, Milad and Sutherland, Danica J. and Park, Mijung},
    title = {Pre-trained Perceptual Features Improve Differentially Private Image Generation},
    journal = {Transactions on Machine Learning Research},
    year = {2023},
  }
