target: ppds_bench.kinds.tables.public_datasets:adult
label: Adult
summary: Income in the 1994 US census (Becker and Kohavi; CC BY 4.0)
order: 50
groups: [tables]
takes: [tables]
size: 32561
samples: 32561
cite: |
  @misc{becker1996adult,
    author = {Becker, Barry and Kohavi, Ronny},
    title = {Adult},
    howpublished = {UCI Machine Learning Repository},
    doi = {10.24432/C5XW20},
    year = {1996},
  }
