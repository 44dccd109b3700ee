target: ppds_bench.metrics.tables.joint:MMD
order: 690
groups: [fidelity, all]
takes: [tables]
