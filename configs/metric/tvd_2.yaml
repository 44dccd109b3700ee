target: ppds_bench.kinds.tables.metrics.marginals:TVD_2
order: 610
groups: [fidelity, all, default]
takes: [tables]
