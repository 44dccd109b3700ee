target: ppds_bench.kinds.genomes.metrics.pairs:SITE_CORRELATIONS
order: 1405
groups: [fidelity, all, default]
takes: [genomes]
