target: ppds_bench.kinds.tables.methods.private_gsd.PrivateGSD
version: 1
label: Private-GSD
summary: Genetic search for a table that has the noised counts of all pairs of columns
order: 87
groups: [tables]
takes: [tables]
seconds: 30
departures:
  - {mark: learnt bins}
settings:
  bins: 64                # about how many a column of numbers is cut into
  levels: 3               # how often a pair with a number is measured, each time with half the bins
  rows: 2000              # of the table that is searched for; more samples repeat them
  proposals: 50           # edits in a generation, of which the best is made
  generations: 150000     # at most
  tolerance: 0.0001       # the share of the loss that `rows` generations must gain
profiles:
  paper: {generations: 50000000}
  smoke: {rows: 50, generations: 200, proposals: 10}
cite: |
  @inproceedings{liu2023privategsd,
    author = {Liu, Terrance and Tang, Jingwu and Vietri, Giuseppe and Wu, Steven},
    title = {Generating Private Synthetic Data with Genetic Algorithms},
    booktitle = {ICML},
    series = {PMLR},
    volume = {202},
    pages = {22009--22027},
    year = {2023},
  }
