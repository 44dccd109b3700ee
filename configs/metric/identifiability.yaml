target: ppds_bench.attacks.measures:IDENTIFIABILITY
order: 450
groups: [privacy, all]
tables: {target: "ppds_bench.attacks.tables.distances:IDENTIFIABILITY"}
