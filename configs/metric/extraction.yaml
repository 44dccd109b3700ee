target: ppds_bench.kinds.images.measuring.white_box:EXTRACTION
order: 495
groups: [white_box]
