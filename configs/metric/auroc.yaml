target: ppds_bench.metrics.utility:AUROC
order: 300
groups: [utility, all]
