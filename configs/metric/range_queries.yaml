target: ppds_bench.kinds.linked.metrics.traces:RANGE_QUERIES
order: 1060
groups: [fidelity, all, default]
takes: [linked]
