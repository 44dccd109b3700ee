target: ppds_bench.metrics.features:INCEPTION_SCORE
order: 10
groups: [fidelity, all, default]
