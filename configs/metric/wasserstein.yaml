target: ppds_bench.metrics.histograms:WASSERSTEIN
order: 150
groups: [fidelity, all]
tables: {target: "ppds_bench.metrics.tables.marginals:WASSERSTEIN"}
