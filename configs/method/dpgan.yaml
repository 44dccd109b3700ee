target: ppds_bench.methods.dpgan.DPGAN
version: 1
summary: One Wasserstein GAN per class, trained by DP-SGD
order: 40
groups: [all]
seconds: 160
sampling_only: [black]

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
  generator: linear            # linear, or the authors' perceptron
  generator_width: 128         # of the authors' generator
  grid: 14                     # side of the image that the linear generator draws
  code_size: 16
  learning_rate: 0.01
  averaging: 0.99              # decay of the generator's weight average
  black: 0.1                   # sampled pixels below this become zero

budgets:   # what the fast profile changes when eps is nearest to this scenario
  eps1: {epochs: 20}
  eps0.2: {epochs: 20}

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
