target: ppds_bench.kinds.images.measuring.white_box:LIKELIHOOD
order: 492
groups: [white_box]
