target: ppds_bench.kinds.tables.metrics.utility:MEAN_ERROR
order: 720
groups: [utility, all]
takes: [tables]
