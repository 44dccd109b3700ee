target: ppds_bench.metrics.histograms:KL
order: 110
groups: [fidelity, all]
tables: {target: "ppds_bench.metrics.tables.marginals:KL"}
