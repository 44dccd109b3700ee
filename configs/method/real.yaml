target: ppds_bench.models.real.Real
version: 1
label: Real data
summary: "Baseline: the real records, the ceiling"
order: 100
groups: [baselines]
seconds: 3
real_data: true   # never private, and trained without the selection split
settings: {}
takes: all
tables: {groups: [table_baselines]}
linked: {target: ppds_bench.kinds.linked.methods.baselines.Real}
