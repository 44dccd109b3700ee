target: ppds_bench.kinds.linked.metrics.order:TRANSITIONS
order: 1010
groups: [fidelity, all, default]
takes: [linked]
