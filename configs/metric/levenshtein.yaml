target: ppds_bench.kinds.linked.metrics.series:LEVENSHTEIN
order: 1045
groups: [fidelity, all]
takes: [linked]
