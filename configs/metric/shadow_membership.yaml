target: ppds_bench.pipeline.measuring.shadow:SHADOW_MEMBERSHIP
order: 770
groups: [privacy, all]
takes: [tables]
