target: ppds_bench.kinds.linked.metrics.pictures:SURVIVAL
order: 1075
groups: [fidelity, all, default]
takes: [linked]
