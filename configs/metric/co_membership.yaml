target: ppds_bench.kinds.images.measuring.white_box:CO_MEMBERSHIP
order: 493
groups: [white_box]
