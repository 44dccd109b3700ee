target: ppds_bench.kinds.images.metrics.features:MANIFOLD_PRECISION
order: 50
groups: [fidelity, all]
