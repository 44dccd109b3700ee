target: ppds_bench.attacks.measures:MONTE_CARLO
order: 360
groups: [privacy, all, membership]
version: 2
