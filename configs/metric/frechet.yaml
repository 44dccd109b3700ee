target: ppds_bench.kinds.images.metrics.features:FRECHET
order: 20
groups: [fidelity, all, default]
text: {target: "ppds_bench.kinds.text.metrics.fidelity:FRECHET"}
