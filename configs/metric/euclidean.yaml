target: ppds_bench.metrics.tables.marginals:EUCLIDEAN
order: 650
groups: [fidelity, all]
takes: [tables]
