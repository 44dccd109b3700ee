target: ppds_bench.kinds.images.metrics.pixels:CORRELATIONS
order: 210
groups: [fidelity, all]
tables: {target: "ppds_bench.kinds.tables.metrics.associations:CORRELATIONS"}
