target: ppds_bench.attacks.tables.risks:SINGLING_OUT
order: 750
groups: [privacy, all]
takes: [tables]
