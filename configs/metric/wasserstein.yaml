target: ppds_bench.kinds.images.metrics.pixel_histograms:WASSERSTEIN
order: 150
groups: [fidelity, all]
tables: {target: "ppds_bench.kinds.tables.metrics.marginals:WASSERSTEIN"}
