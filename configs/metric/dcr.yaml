target: ppds_bench.kinds.images.attacks.measures:DCR
order: 420
groups: [privacy, all]
tables: {target: "ppds_bench.kinds.tables.attacks.distances:DCR"}
