target: ppds_bench.kinds.images.attacks.measures:IDENTIFIABILITY
order: 450
groups: [privacy, all]
tables: {target: "ppds_bench.kinds.tables.attacks.distances:IDENTIFIABILITY"}
