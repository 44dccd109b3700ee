target: ppds_bench.kinds.tables.attacks.risks:SINGLING_OUT
order: 750
groups: [privacy, all]
takes: [tables]
chance: 0
