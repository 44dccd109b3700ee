target: ppds_bench.metrics.features:KID
order: 70
groups: [fidelity, all]
