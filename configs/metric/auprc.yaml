target: ppds_bench.kinds.images.metrics.utility:AUPRC
order: 310
groups: [utility, all]
tables: {target: "ppds_bench.kinds.tables.metrics.utility:AUPRC"}
