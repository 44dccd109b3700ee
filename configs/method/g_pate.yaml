target: ppds_bench.kinds.images.methods.g_pate.GPATE
version: 1
label: G-PATE
summary: GAN taught by teachers' noised votes on projections of their gradients
order: 77
groups: [images]
seconds: 60
sampling_only: [black]

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}
  - {mark: closed-form critic, when: {critic: nearest}}
  - {mark: replayed votes, unless: {replays: 1}}
  - {mark: no threshold, when: {threshold: 0}}

settings:
  projections: 20       # random ones, for each image
  bins: 2               # of each projection
  threshold: 0.0        # the share of the teachers that the fullest bin needs
  teachers: null        # null gives each about two records of a class
  rounds: 60
  batch_size: 20        # images that are voted on in a round
  stride: 5.0           # how far an image's target lies along the vote
  replays: 3            # generator steps toward each round's targets
  generator: conv       # conv, linear, or authors: GS-WGAN's authors'
  grid: 14              # side of the image that conv and linear draw
  code_size: 6
  generator_width: 128  # of that one
  learning_rate: 0.03
  averaging: 0.95       # decay of the generator's weight average
  critic: nearest       # the teachers' kind, as in gs_wgan.yaml, which explains the next seven
  critics_per_iteration: 100
  critic_width: 16
  critic_steps: 1
  critic_batch_size: 15
  critic_learning_rate: 0.003
  penalty: 10.0
  warm_cycles: 10
  black: 0.1            # sampled pixels below this become zero

profiles:
  paper:
    {projections: 10, bins: 10, threshold: 0.1, teachers: 2000, critics_per_iteration: 2000, rounds: 65,
    batch_size: 30, generator: authors, code_size: 50, critic: small, replays: 1, learning_rate: 0.001,
    averaging: 0.0, black: 0.0}
  smoke: {teachers: 10, rounds: 10, batch_size: 6, replays: 1, critic_batch_size: 8}

published:   # accuracy in percent, by eps
  source: Long et al. 2021, whose ε depends on the data
  mnist:
    10: {cnn: 80.9}
  fashion_mnist:
    10: {cnn: 69.3}

cite: |
  @inproceedings{long2021gpate,
    author = {Long, Yunhui and Wang, Boxin and Yang, Zhuolin and Kailkhura, Bhavya and Zhang, Aston and Gunter, Carl A. and Li, Bo},
    title = {{G-PATE}: Scalable Differentially Private Data Generator via Private Aggregation of Teacher Discriminators},
    booktitle = {NeurIPS},
    volume = {34},
    pages = {2965--2977},
    year = {2021},
  }
