target: ppds_bench.kinds.images.attacks.measures:GENERALISATION_GAP
order: 460
groups: [privacy, all]
