target: ppds_bench.kinds.linked.metrics.series:WINDOW_MMD
order: 1025
groups: [fidelity, all]
takes: [linked]
