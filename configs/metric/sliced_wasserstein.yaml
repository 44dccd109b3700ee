target: ppds_bench.kinds.images.metrics.features:SLICED_WASSERSTEIN
order: 80
groups: [fidelity, all]
