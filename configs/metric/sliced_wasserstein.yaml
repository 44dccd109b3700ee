target: ppds_bench.metrics.features:SLICED_WASSERSTEIN
order: 80
groups: [fidelity, all]
