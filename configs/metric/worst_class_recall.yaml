target: ppds_bench.metrics.utility:WORST_CLASS_RECALL
order: 320
groups: [utility, all]
