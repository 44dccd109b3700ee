target: ppds_bench.metrics.features:FRECHET
order: 20
groups: [fidelity, all, default]
