target: ppds_bench.attacks.measures:DCR
order: 420
groups: [privacy, all]
tables: {target: "ppds_bench.attacks.tables.distances:DCR"}
