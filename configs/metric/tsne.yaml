target: ppds_bench.metrics.projection:TSNE
order: 100
groups: [fidelity, all]
