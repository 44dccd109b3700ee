target: ppds_bench.kinds.tables.methods.dp_ctgan.DPCTGAN
version: 1
label: DP-CTGAN
summary: Conditional GAN for rows, whose critic learns by DP-SGD
order: 89
groups: [tables]
takes: [tables]
seconds: 60
departures:
  - {mark: merged categories}
  - {mark: faster learning, unless: {critic_rate: 0.0002, generator_rate: 0.0002, dropout: 0.5, averaging: 0}}
settings:
  columns_share: 0.05     # of the budget, for the counts of the categories
  steps: 1000
  batch_size: 500
  clip: 1.0
  code_size: 64
  hidden: 64
  dropout: 0.0            # of the critic
  critic_rate: 0.005
  generator_rate: 0.001
  averaging: 0.99         # the decay of a moving average of the generator's weights
profiles:
  paper: {steps: 6000, code_size: 128, hidden: 256, dropout: 0.5, critic_rate: 0.0002,
    generator_rate: 0.0002, averaging: 0.0}
  smoke: {steps: 6, batch_size: 16, code_size: 4, hidden: 8}
cite: |
  @misc{rosenblatt2020dpctgan,
    author = {Rosenblatt, Lucas and Liu, Xiaoyan and Pouyanfar, Samira and de Leon, Eduardo and Desai, Anuj and Allen, Joshua},
    title = {Differentially Private Synthetic Data: Applied Evaluations and Enhancements},
    howpublished = {arXiv:2011.05537},
    year = {2020},
  }
