target: ppds_bench.kinds.linked.metrics.traces:TRIP_LENGTHS
order: 1055
groups: [fidelity, all]
takes: [linked]
