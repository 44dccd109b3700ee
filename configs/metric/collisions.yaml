target: ppds_bench.attacks.measures:COLLISIONS
order: 440
groups: [privacy, all]
tables: {target: "ppds_bench.attacks.tables.distances:COLLISIONS"}
