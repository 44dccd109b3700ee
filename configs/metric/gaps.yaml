target: ppds_bench.kinds.linked.metrics.order:GAPS
order: 1015
groups: [fidelity, all, default]
takes: [linked]
