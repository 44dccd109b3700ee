target: ppds_bench.metrics.histograms:JENSEN_SHANNON
order: 120
groups: [fidelity, all]
tables: {target: "ppds_bench.metrics.tables.marginals:JENSEN_SHANNON"}
