target: ppds_bench.metrics.tables.joint:PMSE
order: 680
groups: [fidelity, all]
takes: [tables]
