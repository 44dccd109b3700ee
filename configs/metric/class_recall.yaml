target: ppds_bench.kinds.images.metrics.utility:CLASS_RECALL
order: 290
groups: [utility, all]
