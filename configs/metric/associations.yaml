target: ppds_bench.kinds.tables.metrics.pictures:ASSOCIATIONS
order: 640
groups: [fidelity, all, default]
takes: [tables]
