target: ppds_bench.kinds.images.metrics.features:MANIFOLD_RECALL
order: 60
groups: [fidelity, all]
