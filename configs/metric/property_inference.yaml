target: ppds_bench.kinds.images.attacks.measures:PROPERTY_INFERENCE
order: 400
groups: [privacy, all]
