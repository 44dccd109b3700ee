target: ppds_bench.kinds.images.attacks.measures:ATTRIBUTE_INFERENCE
order: 410
groups: [privacy, all]
tables: {target: "ppds_bench.kinds.tables.attacks.risks:ATTRIBUTE_INFERENCE"}
chance: 0
