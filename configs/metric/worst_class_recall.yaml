target: ppds_bench.kinds.images.metrics.utility:WORST_CLASS_RECALL
order: 320
groups: [utility, all]
