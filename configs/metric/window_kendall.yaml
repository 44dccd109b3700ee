target: ppds_bench.kinds.linked.metrics.series:KENDALL
order: 1035
groups: [fidelity, all]
takes: [linked]
