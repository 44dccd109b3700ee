target: ppds_bench.kinds.tables.attacks.shadow:SHADOW_MEMBERSHIP
order: 770
groups: [privacy, all]
takes: [tables]
chance: 0.5
