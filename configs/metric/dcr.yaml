target: ppds_bench.attacks.measures:DCR
order: 420
groups: [privacy, all]
