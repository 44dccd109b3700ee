target: ppds_bench.kinds.images.metrics.utility:AUROC
order: 300
groups: [utility, all]
tables: {target: "ppds_bench.kinds.tables.metrics.utility:AUROC", groups: [utility, all, default]}
linked: {target: "ppds_bench.kinds.tables.metrics.utility:AUROC", groups: [utility, all, default]}
