target: ppds_bench.metrics.tables.associations:RANK_CORRELATIONS
order: 660
groups: [fidelity, all]
takes: [tables]
