target: ppds_bench.methods.baselines.Real
version: 1
summary: "Baseline: the real records, the ceiling"
real_data: true   # never private, and trained without the selection split
settings: {}
