target: ppds_bench.kinds.linked.metrics.links:CHILDREN
order: 1000
groups: [fidelity, all, default]
takes: [linked]
