target: ppds_bench.kinds.tables.metrics.joint:MMD
order: 690
groups: [fidelity, all]
takes: [tables]
