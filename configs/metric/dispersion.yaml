target: ppds_bench.attacks.measures:DISPERSION
order: 470
groups: [privacy, all]
