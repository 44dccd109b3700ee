target: ppds_bench.kinds.images.methods.gs_wgan.GSWGAN
version: 1
label: GS-WGAN
summary: Wasserstein GAN taught by the noised feedback of secret critics
order: 50
groups: [all, images]
seconds: 300
memory_gb: {paper: 32}   # a resumed fit holds its 12.9 GB checkpoint and its critics at once
sampling_only: [black]
"off":   # the other critics never read these, and their stored fits keep their keys
  {per_class_width: 8, per_class_batch_size: 40, per_class_learning_rate: 1.5, per_class_penalty: 0.3}

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}
  - {mark: closed-form critic, when: {critic: nearest}, separate: true}

settings:
  iterations: 7000
  batch_size: 200            # generated images per iteration, each with its own critic
  clip: 1.0
  generator: conv            # conv, linear, or the authors' ResNet
  generator_width: 256       # of the authors' generator
  grid: 14                   # side of the image that conv and linear draw
  code_size: 12
  learning_rate: 0.008
  averaging: 0.9993          # decay of the generator's weight average
  critic: per_class          # trained: per_class, small or authors; or nearest, in closed form
  critics: 1000              # one for each shard of the data
  critics_per_iteration: 20  # trained in a fixed cycle
  critic_steps: 1            # of each of them, in that iteration
  warm_cycles: 10            # cycles of critic training before the generator starts
  per_class_width: 8         # hidden units for each class; this and the next three are for per_class
  per_class_batch_size: 40
  per_class_learning_rate: 1.5
  per_class_penalty: 0.3     # weight of the gradient penalty
  critic_width: 16           # the same four, for small and authors
  critic_batch_size: 20
  critic_learning_rate: 0.003
  penalty: 10.0
  black: 0.1                 # sampled pixels below this become zero

budgets:   # what the fast profile changes when eps is nearest to this scenario
  non_private: {iterations: 3000, code_size: 16, learning_rate: 0.02, averaging: 0.995}
  eps1: {iterations: 5000, critics: 2500, code_size: 8, learning_rate: 0.006}
  eps0.2: {iterations: 2000, critics: 5000, code_size: 6, learning_rate: 0.006, averaging: 0.999}

profiles:
  paper:
    iterations: 20000
    batch_size: 32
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

authors:   # noise=authors. The multiplier is the SoK's σ.
  mnist:
    non_private: {multiplier: 0, batch_size: 32, iterations: 20000, critics: 1000}
    eps10: {multiplier: 1.07, batch_size: 32, iterations: 20000, critics: 1000}
    eps1: {multiplier: 2.62, batch_size: 16, iterations: 4000, critics: 1000}
    eps0.2: {multiplier: 3.12, batch_size: 16, iterations: 200, critics: 1000}
    half: {multiplier: 1.07, batch_size: 32, iterations: 20000, critics: 1000}
  fashion_mnist:
    non_private: {multiplier: 0, batch_size: 32, iterations: 20000, critics: 1000}
    eps10: {multiplier: 1.07, batch_size: 32, iterations: 20000, critics: 1000}
    eps1: {multiplier: 4.54, batch_size: 32, iterations: 6000, critics: 1000}
    eps0.2: {multiplier: 10.45, batch_size: 32, iterations: 500, critics: 1000}
    half: {multiplier: 1.07, batch_size: 32, iterations: 20000, critics: 1000}

cite: |
  @inproceedings{chen2020gswgan,
    author = {Chen, Dingfan and Orekondy, Tribhuvanesh and Fritz, Mario},
    title = {{GS-WGAN}: A Gradient-Sanitized Approach for Learning Differentially Private Generators},
    booktitle = {NeurIPS},
    volume = {33},
    pages = {12673--12684},
    year = {2020},
  }
