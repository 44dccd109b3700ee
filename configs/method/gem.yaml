target: ppds_bench.kinds.tables.methods.gem.GEM
version: 1
label: GEM
summary: Network that learns the marginals that it gets most wrong
order: 86
groups: [tables]
takes: [tables]
seconds: 40
departures:
  - {mark: learnt bins}
  - {mark: starts from counts}
settings:
  bins: 16                # about how many a column of numbers is cut into
  columns_share: 0.2      # of the budget, for the counts of single columns
  selection_share: 0.5    # of each round, for choosing what to measure
  degree: 2               # the columns in a marginal
  workload: 1200          # the most marginals to choose from
  rounds: 50
  components: 200         # of the mixture
  hidden: 64
  steps: 50               # at most, after each round
  learning_rate: 0.0005
profiles:
  paper: {degree: 3, workload: 286, components: 1000, hidden: 256, steps: 100,
    learning_rate: 0.0001}
  smoke: {rounds: 6, components: 8, hidden: 8, steps: 2}
cite: |
  @inproceedings{liu2021gem,
    author = {Liu, Terrance and Vietri, Giuseppe and Wu, Steven Z.},
    title = {Iterative Methods for Private Synthetic Data: Unifying Framework and New Methods},
    booktitle = {NeurIPS},
    volume = {34},
    pages = {690--702},
    year = {2021},
  }
