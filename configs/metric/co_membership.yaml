target: ppds_bench.pipeline.measuring.white_box:CO_MEMBERSHIP
order: 493
groups: [white_box]
