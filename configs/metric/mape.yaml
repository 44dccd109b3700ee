target: ppds_bench.kinds.tables.metrics.utility:MAPE
order: 740
groups: [utility, all]
takes: [tables]
