target: ppds_bench.kinds.linked.metrics.order:AUTOCORRELATION
order: 1020
groups: [fidelity, all, default]
takes: [linked]
