target: ppds_bench.kinds.tables.methods.mst.MST
version: 1
label: MST
summary: Tree of the pairs of columns that depend most on each other
order: 82
groups: [tables]
takes: [tables]
seconds: 3
departures:
  - {mark: learnt bins}
  - {mark: other budget split, unless: {columns_share: 0.3333, selection_share: 0.5}}
settings:
  bins: 32                # about how many a column of numbers is cut into
  columns_share: 0.7      # of the budget, for the counts of single columns
  selection_share: 0.15   # of each later part, for choosing what to measure
  steps: 300              # of the estimator
profiles:
  paper: {columns_share: 0.3333, selection_share: 0.5, steps: 1000}
  smoke: {steps: 20}
cite: |
  @article{mckenna2021mst,
    author = {McKenna, Ryan and Miklau, Gerome and Sheldon, Daniel},
    title = {Winning the {NIST} Contest: A scalable and general approach to differentially private synthetic data},
    journal = {Journal of Privacy and Confidentiality},
    volume = {11},
    number = {3},
    year = {2021},
  }
