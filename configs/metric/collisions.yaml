target: ppds_bench.attacks.measures:COLLISIONS
order: 440
groups: [privacy, all]
