target: ppds_bench.kinds.genomes.metrics.diversity:HETEROZYGOSITY
order: 1420
groups: [fidelity, all, default]
takes: [genomes]
