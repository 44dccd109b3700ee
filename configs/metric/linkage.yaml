target: ppds_bench.kinds.linked.metrics.attacks:LINKAGE
order: 1095
groups: [privacy, all]
takes: [linked]
