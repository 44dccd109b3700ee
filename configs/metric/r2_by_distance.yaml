target: ppds_bench.kinds.genomes.metrics.pairs:R2_BY_DISTANCE
order: 1425
groups: [fidelity, all, default]
takes: [genomes]
