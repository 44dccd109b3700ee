target: ppds_bench.pipeline.measuring.white_box:LATENT_SEARCH
order: 491
groups: [white_box]
