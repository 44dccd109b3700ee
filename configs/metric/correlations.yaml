target: ppds_bench.metrics.pixels:CORRELATIONS
order: 210
groups: [fidelity, all]
