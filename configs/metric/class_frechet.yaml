target: ppds_bench.kinds.images.metrics.features:CLASS_FRECHET
order: 40
groups: [fidelity, all]
