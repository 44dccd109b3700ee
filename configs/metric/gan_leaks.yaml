target: ppds_bench.attacks.measures:GAN_LEAKS
order: 340
groups: [privacy, all, membership]
version: 2
