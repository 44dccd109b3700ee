target: ppds_bench.kinds.tables.methods.privsyn.PrivSyn
version: 1
label: PrivSyn
summary: Rows that are edited to fit the noised counts of the most dependent pairs
order: 85
groups: [tables]
takes: [tables]
seconds: 15
departures:
  - {mark: learnt bins}
settings:
  bins: 32                # about how many a column of numbers is cut into
  columns_share: 0.1      # of the budget, for the counts of single columns
  scores_share: 0.111     # of the rest, for the pairs' scores
  least_gain: 0.03        # times the rows: what one more pair must take off the expected error
  clique_cells: 5000      # pairs that form a clique of fewer cells are measured together
  rows: 30000             # of the table that is edited; more samples repeat them
  passes: 50
profiles:
  paper: {rows: 100000}
  smoke: {rows: 200, passes: 3}
cite: |
  @inproceedings{zhang2021privsyn,
    author = {Zhang, Zhikun and Wang, Tianhao and Li, Ninghui and Honorio, Jean and Backes, Michael and He, Shibo and Chen, Jiming and Zhang, Yang},
    title = {{PrivSyn}: Differentially Private Data Synthesis},
    booktitle = {USENIX Security},
    pages = {929--946},
    year = {2021},
  }
