target: ppds_bench.kinds.text.metrics.fidelity:LENGTHS
order: 1210
groups: [fidelity, all, default]
takes: [text]
