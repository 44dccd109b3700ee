target: ppds_bench.kinds.linked.metrics.series:MEAN_COSINE
order: 1040
groups: [fidelity, all]
takes: [linked]
