target: ppds_bench.kinds.images.metrics.utility:F1
order: 280
groups: [utility, all]
tables: {target: "ppds_bench.kinds.tables.metrics.utility:F1"}
