target: ppds_bench.kinds.tables.metrics.marginals:WORST_COLUMN
order: 625
groups: [fidelity, all, default]
takes: [tables]
