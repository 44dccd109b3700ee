target: ppds_bench.pipeline.measuring.white_box:LIKELIHOOD
order: 492
groups: [white_box]
