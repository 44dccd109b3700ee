target: ppds_bench.metrics.histograms:KOLMOGOROV_SMIRNOV
order: 160
groups: [fidelity, all]
tables: {target: "ppds_bench.metrics.tables.marginals:KOLMOGOROV_SMIRNOV"}
