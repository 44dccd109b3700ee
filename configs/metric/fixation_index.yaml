target: ppds_bench.kinds.genomes.metrics.diversity:FIXATION_INDEX
order: 1410
groups: [fidelity, all, default]
takes: [genomes]
