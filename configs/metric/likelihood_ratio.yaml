target: ppds_bench.kinds.genomes.metrics.attacks:LIKELIHOOD_RATIO
order: 1430
groups: [privacy, all]
takes: [genomes]
