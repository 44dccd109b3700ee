target: ppds_bench.attacks.measures:GENERALISATION_GAP
order: 460
groups: [privacy, all]
