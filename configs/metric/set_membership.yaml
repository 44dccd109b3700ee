target: ppds_bench.attacks.measures:SET_MEMBERSHIP
order: 390
groups: [privacy, all]
