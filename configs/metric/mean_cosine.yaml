target: ppds_bench.metrics.pixels:MEAN_COSINE
order: 190
groups: [fidelity, all]
