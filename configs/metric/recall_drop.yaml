target: ppds_bench.kinds.images.metrics.utility:RECALL_DROP
order: 330
groups: [utility, all]
