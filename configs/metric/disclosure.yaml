target: ppds_bench.attacks.measures:DISCLOSURE
order: 430
groups: [privacy, all]
