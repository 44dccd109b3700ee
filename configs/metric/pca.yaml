target: ppds_bench.kinds.images.metrics.projection:PCA
order: 90
groups: [fidelity, all]
