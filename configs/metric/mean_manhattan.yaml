target: ppds_bench.kinds.images.metrics.pixels:MEAN_MANHATTAN
order: 180
groups: [fidelity, all]
