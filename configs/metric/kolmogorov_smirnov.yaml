target: ppds_bench.kinds.images.metrics.pixel_histograms:KOLMOGOROV_SMIRNOV
order: 160
groups: [fidelity, all]
tables: {target: "ppds_bench.kinds.tables.metrics.marginals:KOLMOGOROV_SMIRNOV"}
