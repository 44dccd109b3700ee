target: ppds_bench.metrics.tables.utility:R2
order: 700
groups: [utility, all, default]
takes: [tables]
