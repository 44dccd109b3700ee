target: ppds_bench.kinds.linked.metrics.links:PARENT_CHILD
order: 1005
groups: [fidelity, all, default]
takes: [linked]
