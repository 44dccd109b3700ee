target: ppds_bench.metrics.pixels:MEAN_MANHATTAN
order: 180
groups: [fidelity, all]
