target: ppds_bench.kinds.images.metrics.utility:PRECISION
order: 260
groups: [utility, all]
tables: {target: "ppds_bench.kinds.tables.metrics.utility:PRECISION"}
