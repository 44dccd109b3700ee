target: ppds_bench.kinds.tables.metrics.utility:MEDIAN_ERROR
order: 730
groups: [utility, all]
takes: [tables]
