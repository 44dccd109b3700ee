target: ppds_bench.kinds.tables.metrics.marginals:TVD_1
order: 600
groups: [fidelity, all, default]
takes: [tables]
