target: ppds_bench.kinds.images.methods.latent_gan.LatentGAN
version: 1
label: Latent GAN
summary: DP-GAN on the codes of another dataset's autoencoder; uses public data
order: 79
groups: [images]
seconds: 50
sampling_only: [black]

departures:
  - {mark: "{grid}-pixel grid", unless: {grid: 32}}
  - {mark: encoder for inversion}

settings:
  public: [fashion_mnist, mnist, cifar10]  # the first other one is used, if possible with the same channels
  autoencoder_steps: 1500
  grid: 14                                 # side of the coarse image that it rebuilds
  code_size: 64
  hidden: 256                              # units of its decoder; the discriminator has half
  steps: 3000                              # of the discriminator
  batch_size: null                         # null is a hundredth of the data
  clip: 4.0
  discriminator_steps: 3                   # for each generator step
  discriminator_learning_rate: 0.004
  learning_rate: 0.005
  averaging: 0.99                          # decay of the generator's weight average
  black: 0.1                               # sampled pixels below this become zero

profiles:
  paper:
    {autoencoder_steps: 30000, grid: 32, code_size: 128, hidden: 1024, steps: 20000, black: 0.0}
  smoke: {public: [], autoencoder_steps: 3, code_size: 6, hidden: 16, steps: 24}

cite: |
  @inproceedings{chen2021dpmi,
    author = {Chen, Dongjie and Cheung, Sen-ching Samson and Chuah, Chen-Nee and Ozonoff, Sally},
    title = {Differentially Private Generative Adversarial Networks with Model Inversion},
    booktitle = {WIFS},
    pages = {1--6},
    year = {2021},
  }
