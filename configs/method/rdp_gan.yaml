target: ppds_bench.kinds.images.methods.rdp_gan.RDPGAN
version: 1
label: RDP-GAN
summary: "Control: a GAN with noise on its loss; no DP guarantee"
order: 89
groups: []
seconds: 30
sampling_only: [black]

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}

settings:
  noise: 0.2       # deviation on the loss at eps=1; it is divided by eps
  steps: 2000
  batch_size: 128
  generator: conv  # conv, linear, or authors: DP-MERF's authors'
  grid: 14         # side of the image that conv and linear draw
  code_size: 16
  discriminator_hidden: [128]
  discriminator_learning_rate: 0.002
  learning_rate: 0.01
  averaging: 0.99  # decay of the generator's weight average
  black: 0.1       # sampled pixels below this become zero

profiles:
  paper:
    {steps: 50000, generator: authors, code_size: 100, discriminator_hidden: [256, 256],
    discriminator_learning_rate: 0.0003, learning_rate: 0.0003, averaging: 0.0, black: 0.0}
  smoke: {steps: 60, batch_size: 16, discriminator_hidden: [16]}

cite: |
  @article{ma2023rdpgan,
    author = {Ma, Chuan and Li, Jun and Ding, Ming and Liu, Bo and Wei, Kang and Weng, Jian and Poor, H. Vincent},
    title = {{RDP-GAN}: A {R}{\'e}nyi-Differential Privacy Based Generative Adversarial Network},
    journal = {IEEE Transactions on Dependable and Secure Computing},
    volume = {20},
    number = {6},
    pages = {4838--4852},
    year = {2023},
  }
