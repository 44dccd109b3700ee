target: ppds_bench.metrics.features:MANIFOLD_PRECISION
order: 50
groups: [fidelity, all]
