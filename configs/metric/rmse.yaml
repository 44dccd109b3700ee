target: ppds_bench.metrics.tables.utility:RMSE
order: 710
groups: [utility, all]
takes: [tables]
