target: ppds_bench.kinds.tables.metrics.k_marginal:K_MARGINAL
order: 626
groups: [fidelity, all]
takes: [tables]
