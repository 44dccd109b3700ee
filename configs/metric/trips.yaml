target: ppds_bench.kinds.linked.metrics.traces:TRIPS
order: 1050
groups: [fidelity, all, default]
takes: [linked]
