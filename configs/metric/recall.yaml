target: ppds_bench.kinds.images.metrics.utility:RECALL
order: 270
groups: [utility, all]
tables: {target: "ppds_bench.kinds.tables.metrics.utility:RECALL"}
