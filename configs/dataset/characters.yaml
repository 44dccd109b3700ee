target: ppds_bench.kinds.tables.public_datasets:characters
label: Characters
summary: Strokes of ten letters, whose class no pair of columns tells (Botta; CC BY 4.0)
order: 53
groups: [tables]
takes: [tables]
size: 7152
samples: 7152
cite: |
  @misc{botta1992characters,
    author = {Botta, Marco},
    title = {Artificial Characters},
    howpublished = {UCI Machine Learning Repository},
    year = {1992},
  }
