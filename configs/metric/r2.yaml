target: ppds_bench.kinds.tables.metrics.utility:R2
order: 700
groups: [utility, all, default]
takes: [tables, linked]
