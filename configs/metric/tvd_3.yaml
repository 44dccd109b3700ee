target: ppds_bench.metrics.tables.marginals:TVD_3
order: 620
groups: [fidelity, all, default]
takes: [tables]
