target: ppds_bench.kinds.genomes.metrics.attacks:NEAREST_HAPLOTYPE
order: 1435
groups: [privacy, all]
takes: [genomes]
