target: ppds_bench.kinds.images.attacks.measures:MODEL_INVERSION
order: 474
groups: [faces]
