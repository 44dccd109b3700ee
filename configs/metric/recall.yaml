target: ppds_bench.metrics.utility:RECALL
order: 270
groups: [utility, all]
tables: {target: "ppds_bench.metrics.tables.utility:RECALL"}
