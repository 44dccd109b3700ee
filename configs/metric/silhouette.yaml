target: ppds_bench.metrics.features:SILHOUETTE
order: 240
groups: [utility, all]
