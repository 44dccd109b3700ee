target: ppds_bench.kinds.tables.metrics.marginals:EUCLIDEAN
order: 650
groups: [fidelity, all]
takes: [tables]
