target: ppds_bench.metrics.histograms:WASSERSTEIN
order: 150
groups: [fidelity, all]
