target: ppds_bench.kinds.images.methods.dpgan.DPGAN
version: 1
label: DPGAN
summary: One Wasserstein GAN per class, trained by DP-SGD
order: 40
groups: [all, images]
seconds: 160
sampling_only: [black]
"off": {noise_decay: 1.0, clip_decay: 1.0}

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}

settings:
  epochs: 80                   # expected passes over each class
  batch_size: null             # expected real batch of a class; null is 1/24 of the class size
  fakes: 64                    # generated images per step; null is the batch size
  clip: 12.0
  critic_hidden: [64]
  critic_steps: 3              # critic steps per generator step
  critic_learning_rate: 0.002
  clamp: 0.05                  # bound on every critic weight
  signed_pixels: false         # the critic sees pixels in [-1, 1], not [0, 1]
  generator: conv              # conv, linear, or the authors' perceptron
  generator_width: 128         # of the authors' generator
  grid: 14                     # side of the image that conv and linear draw
  code_size: 16
  learning_rate: 0.01
  averaging: 0.99              # decay of the generator's weight average
  black: 0.1                   # sampled pixels below this become zero
  noise_decay: 1.0             # factor on the noise from each quarter of the steps to the next
  clip_decay: 1.0              # the share of clip that is left at the last step

budgets:   # what the fast profile changes when eps is nearest to this scenario
  eps1: {epochs: 20}
  eps0.2: {epochs: 20, generator: linear}

profiles:
  paper:
    epochs: 45
    batch_size: 64
    fakes: null
    clip: 0.64
    critic_hidden: [512, 256]
    critic_steps: 5
    critic_learning_rate: 0.00005
    clamp: 0.01
    signed_pixels: true
    generator: authors
    code_size: 100
    learning_rate: 0.00005
    averaging: 0.0
    black: 0.0
  smoke: {epochs: 1, fakes: 8, critic_hidden: [16], critic_steps: 2}

authors:   # noise=authors. The multiplier is twice the SoK's σ, and clip its bound times the batch.
  mnist:
    non_private: {multiplier: 0, clip: 0.64, batch_size: 64, epochs: 100}
    eps10: {multiplier: 2.0, clip: 0.64, batch_size: 64, epochs: 45}
    eps1: {multiplier: 13.54, clip: 0.16, batch_size: 32, epochs: 40}
    eps0.2: {multiplier: 7.36, clip: 0.08, batch_size: 16, epochs: 1}
    half: {multiplier: 1.8, clip: 0.32, batch_size: 32, epochs: 35}
  fashion_mnist:
    non_private: {multiplier: 0, clip: 0.64, batch_size: 64, epochs: 100}
    eps10: {multiplier: 2.2, clip: 0.64, batch_size: 64, epochs: 60}
    eps1: {multiplier: 11.96, clip: 0.16, batch_size: 32, epochs: 40}
    eps0.2: {multiplier: 662.0, clip: 0.064, batch_size: 64, epochs: 2}
    half: {multiplier: 2.64, clip: 0.64, batch_size: 64, epochs: 42}

cite: |
  @misc{xie2018dpgan,
    author = {Xie, Liyang and Lin, Kaixiang and Wang, Shu and Wang, Fei and Zhou, Jiayu},
    title = {Differentially Private Generative Adversarial Network},
    howpublished = {arXiv:1802.06739},
    year = {2018},
  }
