target: ppds_bench.metrics.pixels:MEAN_EUCLIDEAN
order: 170
groups: [fidelity, all]
