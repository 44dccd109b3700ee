target: ppds_bench.kinds.images.metrics.projection:PCA
order: 90
groups: [fidelity, all]
genomes: {target: "ppds_bench.kinds.genomes.metrics.pictures:PCA", groups: [fidelity, all, default]}
