target: ppds_bench.attacks.measures:LOGAN
order: 370
groups: [privacy, all, membership]
version: 2
