target: ppds_bench.metrics.tables.marginals:TVD_1
order: 600
groups: [fidelity, all, default]
takes: [tables]
