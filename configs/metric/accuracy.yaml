target: ppds_bench.kinds.images.metrics.utility:ACCURACY
order: 250
groups: [utility, all]
tables: {target: "ppds_bench.kinds.tables.metrics.utility:ACCURACY"}
linked: {target: "ppds_bench.kinds.tables.metrics.utility:ACCURACY"}
speech: {target: "ppds_bench.kinds.speech.metrics.accuracy:ACCURACY", groups: [utility, all, default]}
text: {target: "ppds_bench.kinds.text.metrics.utility:ACCURACY", groups: [utility, all, default]}
