target: ppds_bench.metrics.utility:ACCURACY
order: 250
groups: [utility, all]
tables: {target: "ppds_bench.metrics.tables.utility:ACCURACY"}
