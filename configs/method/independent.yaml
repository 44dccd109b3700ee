target: ppds_bench.kinds.tables.methods.baselines.Independent
version: 1
label: Independent columns
summary: "Baseline: each column by its own noised counts, the floor"
order: 95
groups: [table_baselines]
takes: [tables, linked, genomes]
linked: {target: ppds_bench.kinds.linked.methods.baselines.Independent}
genomes:
  target: ppds_bench.kinds.genomes.methods.independent.Independent
  label: Independent sites
  settings: {}
seconds: 2
settings:
  bins: 32                # about how many a column of numbers is cut into
