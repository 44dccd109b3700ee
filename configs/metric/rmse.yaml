target: ppds_bench.kinds.tables.metrics.utility:RMSE
order: 710
groups: [utility, all]
takes: [tables]
