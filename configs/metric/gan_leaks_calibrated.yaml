target: ppds_bench.kinds.images.attacks.measures:GAN_LEAKS_CALIBRATED
order: 350
groups: [privacy, all, membership]
version: 2
