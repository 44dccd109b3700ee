target: ppds_bench.metrics.features:SILHOUETTE
order: 240
groups: [utility, all]
tables: {target: "ppds_bench.metrics.tables.joint:SILHOUETTE"}
