target: ppds_bench.metrics.utility:RECALL_DROP
order: 330
groups: [utility, all]
