target: ppds_bench.kinds.images.metrics.features:SILHOUETTE
order: 240
groups: [utility, all]
tables: {target: "ppds_bench.kinds.tables.metrics.joint:SILHOUETTE"}
