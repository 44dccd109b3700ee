target: ppds_bench.pipeline.measuring.white_box:WORST_CASE
order: 494
groups: [white_box]
