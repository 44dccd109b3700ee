target: ppds_bench.attacks.measures:PROPERTY_INFERENCE
order: 400
groups: [privacy, all]
