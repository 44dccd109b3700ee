target: ppds_bench.metrics.tables.utility:MEDIAN_ERROR
order: 730
groups: [utility, all]
takes: [tables]
