target: ppds_bench.kinds.images.metrics.pixel_histograms:BHATTACHARYYA
order: 140
groups: [fidelity, all]
tables: {target: "ppds_bench.kinds.tables.metrics.marginals:BHATTACHARYYA"}
