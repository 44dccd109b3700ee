target: ppds_bench.kinds.tables.metrics.associations:RANK_CORRELATIONS
order: 660
groups: [fidelity, all]
takes: [tables]
