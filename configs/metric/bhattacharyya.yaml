target: ppds_bench.metrics.histograms:BHATTACHARYYA
order: 140
groups: [fidelity, all]
tables: {target: "ppds_bench.metrics.tables.marginals:BHATTACHARYYA"}
