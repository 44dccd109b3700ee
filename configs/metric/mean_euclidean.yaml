target: ppds_bench.kinds.images.metrics.pixels:MEAN_EUCLIDEAN
order: 170
groups: [fidelity, all]
