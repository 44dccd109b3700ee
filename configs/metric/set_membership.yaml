target: ppds_bench.kinds.images.attacks.measures:SET_MEMBERSHIP
order: 390
groups: [privacy, all]
