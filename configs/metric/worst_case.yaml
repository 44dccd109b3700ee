target: ppds_bench.kinds.images.measuring.white_box:WORST_CASE
order: 494
groups: [white_box]
