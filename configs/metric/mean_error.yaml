target: ppds_bench.metrics.tables.utility:MEAN_ERROR
order: 720
groups: [utility, all]
takes: [tables]
