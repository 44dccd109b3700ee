target: ppds_bench.pipeline.measuring.white_box:IDENTITY
order: 496
groups: [white_box]
