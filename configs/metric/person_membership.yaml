target: ppds_bench.kinds.linked.metrics.attacks:MEMBERSHIP
order: 1090
groups: [privacy, all]
takes: [linked]
