target: ppds_bench.metrics.pixels:DEVIATIONS
order: 200
groups: [fidelity, all]
