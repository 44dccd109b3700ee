target: ppds_bench.kinds.images.metrics.pixels:MEAN_COSINE
order: 190
groups: [fidelity, all]
