target: ppds_bench.kinds.images.attacks.measures:DISCLOSURE
order: 430
groups: [privacy, all]
