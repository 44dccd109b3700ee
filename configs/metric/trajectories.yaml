target: ppds_bench.kinds.linked.metrics.pictures:TRAJECTORIES
order: 1070
groups: [fidelity, all, default]
takes: [linked]
