target: ppds_bench.methods.gs_wgan.GSWGAN
version: 1
summary: Wasserstein GAN taught by the noised feedback of secret critics
order: 50
groups: [all]
seconds: 300
sampling_only: [black]

settings:
  iterations: 20000
  batch_size: 32             # generated images per iteration, each with its own critic
  clip: 1.0
  generator: linear          # linear, or the authors' ResNet
  generator_width: 256       # of the authors' generator
  grid: 14                   # side of the image that the linear generator draws
  code_size: 24
  learning_rate: 0.004
  averaging: 0.9995          # decay of the generator's weight average
  critic: small              # small, or the authors' convolutional one
  critic_width: 16
  critics: 1000              # one for each shard of the data
  critics_per_iteration: 20  # trained in a fixed cycle
  critic_steps: 1
  critic_batch_size: 20
  critic_learning_rate: 0.003
  penalty: 10.0              # weight of the gradient penalty
  warm_cycles: 10            # cycles of critic training before the generator starts
  black: 0.1                 # sampled pixels below this become zero

budgets:   # what the fast profile changes when eps is nearest to this scenario
  non_private: {iterations: 5000, critics: 100, averaging: 0.998}
  eps1: {iterations: 4000, batch_size: 16, grid: 10, code_size: 8, averaging: 0.999}
  eps0.2: {iterations: 2000, batch_size: 32, grid: 10, code_size: 8, averaging: 0.998}

profiles:
  paper:
    generator: authors
    code_size: 10
    learning_rate: 0.0001
    averaging: 0.999
    critic: authors
    critic_width: 64
    critics_per_iteration: 1
    critic_steps: 5
    critic_batch_size: 32
    critic_learning_rate: 0.0001
    warm_cycles: 20
    black: 0.0
  smoke: {iterations: 40, batch_size: 8, critics: 10, critic_batch_size: 8, warm_cycles: 2}
