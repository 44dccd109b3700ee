target: ppds_bench.metrics.utility:PRECISION
order: 260
groups: [utility, all]
tables: {target: "ppds_bench.metrics.tables.utility:PRECISION"}
