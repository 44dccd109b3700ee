target: ppds_bench.metrics.tables.pictures:ASSOCIATIONS
order: 640
groups: [fidelity, all, default]
takes: [tables]
