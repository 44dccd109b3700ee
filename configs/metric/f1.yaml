target: ppds_bench.metrics.utility:F1
order: 280
groups: [utility, all]
tables: {target: "ppds_bench.metrics.tables.utility:F1"}
