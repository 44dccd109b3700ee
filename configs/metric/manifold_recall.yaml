target: ppds_bench.metrics.features:MANIFOLD_RECALL
order: 60
groups: [fidelity, all]
