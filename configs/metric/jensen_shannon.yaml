target: ppds_bench.kinds.images.metrics.pixel_histograms:JENSEN_SHANNON
order: 120
groups: [fidelity, all]
tables: {target: "ppds_bench.kinds.tables.metrics.marginals:JENSEN_SHANNON"}
