target: ppds_bench.kinds.images.attacks.measures:DISPERSION
order: 470
groups: [privacy, all]
