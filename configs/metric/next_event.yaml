target: ppds_bench.kinds.linked.metrics.order:NEXT_EVENT
order: 1085
groups: [utility, all]
takes: [linked]
