target: ppds_bench.metrics.utility:AUROC
order: 300
groups: [utility, all]
tables: {target: "ppds_bench.metrics.tables.utility:AUROC", groups: [utility, all, default]}
