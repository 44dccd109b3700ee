target: ppds_bench.kinds.tables.shadow_membership:SHADOW_MEMBERSHIP
order: 770
groups: [privacy, all]
takes: [tables]
chance: 0.5
