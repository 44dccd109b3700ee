target: ppds_bench.kinds.images.attacks.measures:GAN_LEAKS
order: 340
groups: [privacy, all, membership]
version: 2
