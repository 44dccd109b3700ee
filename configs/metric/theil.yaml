target: ppds_bench.metrics.tables.associations:THEIL
order: 670
groups: [fidelity, all]
takes: [tables]
