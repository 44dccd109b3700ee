target: ppds_bench.kinds.images.metrics.projection:TSNE
order: 100
groups: [fidelity, all]
