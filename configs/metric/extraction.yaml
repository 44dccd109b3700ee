target: ppds_bench.pipeline.measuring.white_box:EXTRACTION
order: 495
groups: [white_box]
