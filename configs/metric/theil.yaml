target: ppds_bench.kinds.tables.metrics.associations:THEIL
order: 670
groups: [fidelity, all]
takes: [tables]
