target: ppds_bench.kinds.linked.metrics.pictures:DENSITY_MAP
order: 1080
groups: [fidelity, all, default]
takes: [linked]
