target: ppds_bench.attacks.tables.risks:LINKABILITY
order: 760
groups: [privacy, all]
takes: [tables]
