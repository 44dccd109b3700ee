target: ppds_bench.kinds.images.attacks.measures:COLLISIONS
order: 440
groups: [privacy, all]
tables: {target: "ppds_bench.kinds.tables.attacks.distances:COLLISIONS"}
