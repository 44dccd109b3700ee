target: ppds_bench.kinds.images.metrics.pixels:DEVIATIONS
order: 200
groups: [fidelity, all]
