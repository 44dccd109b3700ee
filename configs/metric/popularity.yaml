target: ppds_bench.kinds.linked.metrics.traces:POPULARITY
order: 1065
groups: [fidelity, all]
takes: [linked]
