target: ppds_bench.kinds.tables.methods.baselines.Independent
version: 1
label: Independent columns
summary: "Baseline: each column by its own noised counts, the floor"
order: 95
groups: [table_baselines]
takes: [tables, linked, text, genomes]
linked: {target: ppds_bench.kinds.linked.methods.baselines.Independent}
text:
  target: ppds_bench.kinds.text.methods.independent.Independent
  label: Independent tokens
  settings:
    model: distilbert/distilgpt2   # only its tokenizer is used
genomes:
  target: ppds_bench.kinds.genomes.methods.independent.Independent
  label: Independent sites
  settings: {}
seconds: 2
settings:
  bins: 32                # about how many a column of numbers is cut into
