target: ppds_bench.metrics.tables.utility:MAPE
order: 740
groups: [utility, all]
takes: [tables]
