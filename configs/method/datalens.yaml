target: ppds_bench.kinds.images.methods.datalens.DataLens
version: 1
label: DataLens
summary: GAN taught by teachers' noised votes with their gradients' largest signs
order: 78
groups: [images]
seconds: 60
sampling_only: [black]

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}
  - {mark: closed-form critic, when: {critic: nearest}}
  - {mark: replayed votes, unless: {replays: 1}}
  - {mark: no threshold, when: {threshold: 0}}
  - {mark: cosine votes, unless: {waves: null}}
  - {mark: plain signs}

settings:
  waves: 100            # the smoothest cosine patterns, which are voted on; null is the pixels
  kept: 30              # of these in each vote
  threshold: 0.0        # the share of the teachers that a sign needs; 0 uses the noised sums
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
    {waves: null, kept: 300, threshold: 0.2, teachers: 4000, critics_per_iteration: 4000, rounds: 142,
    batch_size: 15, generator: authors, code_size: 50, critic: small, replays: 1, learning_rate: 0.001,
    averaging: 0.0, black: 0.0}
  smoke: {teachers: 10, rounds: 10, batch_size: 6, replays: 1, critic_batch_size: 8}

published:   # accuracy in percent, by eps
  source: Wang et al. 2021
  mnist:
    10: {cnn: 80.7}
  fashion_mnist:
    10: {cnn: 70.6}

cite: |
  @inproceedings{wang2021datalens,
    author = {Wang, Boxin and Wu, Fan and Long, Yunhui and Rimanic, Luka and Zhang, Ce and Li, Bo},
    title = {{DataLens}: Scalable Privacy Preserving Training via Gradient Compression and Aggregation},
    booktitle = {CCS},
    pages = {2146--2168},
    year = {2021},
  }
