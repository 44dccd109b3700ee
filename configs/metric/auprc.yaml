target: ppds_bench.metrics.utility:AUPRC
order: 310
groups: [utility, all]
tables: {target: "ppds_bench.metrics.tables.utility:AUPRC"}
