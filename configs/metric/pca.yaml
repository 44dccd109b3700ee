target: ppds_bench.metrics.projection:PCA
order: 90
groups: [fidelity, all]
