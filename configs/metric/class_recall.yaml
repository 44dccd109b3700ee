target: ppds_bench.metrics.utility:CLASS_RECALL
order: 290
groups: [utility, all]
