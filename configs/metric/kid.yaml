target: ppds_bench.kinds.images.metrics.features:KID
order: 70
groups: [fidelity, all]
