target: ppds_bench.kinds.images.attacks.measures:MONTE_CARLO
order: 360
groups: [privacy, all, membership]
version: 2
