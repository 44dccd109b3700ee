target: ppds_bench.kinds.images.metrics.features:INCEPTION_SCORE
order: 10
groups: [fidelity, all, default]
