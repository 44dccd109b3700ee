target: ppds_bench.kinds.tables.methods.privbayes.PrivBayes
version: 1
label: PrivBayes
summary: Bayesian network that draws each column given a few others
order: 83
groups: [tables]
takes: [tables]
seconds: 3
departures:
  - {mark: learnt bins}
  - {mark: Gaussian noise}
settings:
  bins: 32                # about how many a column of numbers is cut into
  columns_share: 0.2      # of the budget, for the counts of single columns
  selection_share: 0.15   # of each later part, for choosing what to measure
  parents: 3              # the most that a column has
  usefulness: 4.0         # the least mean count of a cell, in deviations of its noise
profiles:
  smoke: {parents: 2}
cite: |
  @inproceedings{zhang2014privbayes,
    author = {Zhang, Jun and Cormode, Graham and Procopiuc, Cecilia M. and Srivastava, Divesh and Xiao, Xiaokui},
    title = {{PrivBayes}: Private Data Release via {Bayesian} Networks},
    booktitle = {SIGMOD},
    pages = {1423--1434},
    year = {2014},
  }
