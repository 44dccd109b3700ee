target: ppds_bench.attacks.measures:ATTRIBUTE_INFERENCE
order: 410
groups: [privacy, all]
tables: {target: "ppds_bench.attacks.tables.risks:ATTRIBUTE_INFERENCE"}
