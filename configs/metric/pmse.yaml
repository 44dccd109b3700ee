target: ppds_bench.kinds.tables.metrics.joint:PMSE
order: 680
groups: [fidelity, all]
takes: [tables]
