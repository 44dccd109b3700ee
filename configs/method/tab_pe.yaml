target: ppds_bench.kinds.tables.methods.tab_pe.TabPE
version: 1
label: Tab-PE
summary: Rows that evolve by the real rows' noised nearest-neighbour votes
order: 88
groups: [tables]
takes: [tables]
seconds: 10
departures:
  - {mark: votes on codes}
settings:
  population: 1000        # the rows that are kept; more samples repeat them
  sampling_rounds: 4      # votes after which rows are drawn in proportion to their counts
  ranking_rounds: 9       # votes after which the rows with the highest counts are kept
  variations: 3           # of each kept row, in a ranking round
  first_rate: 0.5         # a category's chance to be redrawn, and a number's largest step
  last_rate: 0.01
  rate_power: 0.2
  classes_share: 0.02     # of the budget, for the counts of the target's classes
profiles:
  smoke: {population: 40, sampling_rounds: 2, ranking_rounds: 2}
cite: |
  @inproceedings{tran2026tabpe,
    author = {Tran, Toan and Backurs, Arturs and Lin, Zinan and Reis, Victor and Xiong, Li and Yekhanin, Sergey},
    title = {Differentially Private Synthetic Data via {APIs} 4: Tabular Data},
    booktitle = {ICML},
    note = {arXiv:2606.08259},
    year = {2026},
  }
