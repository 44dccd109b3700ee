target: ppds_bench.kinds.linked.metrics.series:PEARSON
order: 1030
groups: [fidelity, all]
takes: [linked]
