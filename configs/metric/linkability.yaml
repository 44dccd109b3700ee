target: ppds_bench.kinds.tables.attacks.risks:LINKABILITY
order: 760
groups: [privacy, all]
takes: [tables]
chance: 0
