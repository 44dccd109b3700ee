target: ppds_bench.kinds.tables.metrics.marginals:TVD_3
order: 620
groups: [fidelity, all, default]
takes: [tables]
