target: ppds_bench.kinds.genomes.metrics.diversity:FREQUENCIES
order: 1400
groups: [fidelity, all, default]
takes: [genomes]
