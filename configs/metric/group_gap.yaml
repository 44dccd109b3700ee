target: ppds_bench.kinds.tables.metrics.groups:GROUP_GAP
order: 497
groups: [utility, all]
takes: [tables]
