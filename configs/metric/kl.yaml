target: ppds_bench.kinds.images.metrics.pixel_histograms:KL
order: 110
groups: [fidelity, all]
tables: {target: "ppds_bench.kinds.tables.metrics.marginals:KL"}
