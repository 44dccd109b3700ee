target: ppds_bench.kinds.images.measuring.white_box:LATENT_SEARCH
order: 491
groups: [white_box]
