target: ppds_bench.kinds.images.attacks.measures:LOGAN
order: 370
groups: [privacy, all, membership]
version: 2
