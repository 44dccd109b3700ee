target: ppds_bench.kinds.genomes.metrics.diversity:POPULATION_FIXATION
order: 1415
groups: [fidelity, all, default]
takes: [genomes]
