target: ppds_bench.metrics.tables.marginals:TVD_2
order: 610
groups: [fidelity, all, default]
takes: [tables]
