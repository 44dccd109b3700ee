target: ppds_bench.kinds.images.measuring.white_box:IDENTITY
order: 496
groups: [white_box]
