target: ppds_bench.metrics.pixels:CORRELATIONS
order: 210
groups: [fidelity, all]
tables: {target: "ppds_bench.metrics.tables.associations:CORRELATIONS"}
