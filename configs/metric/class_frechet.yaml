target: ppds_bench.metrics.features:CLASS_FRECHET
order: 40
groups: [fidelity, all]
