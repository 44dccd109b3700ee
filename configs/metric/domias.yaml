target: ppds_bench.kinds.images.attacks.measures:DOMIAS
order: 380
groups: [privacy, all, membership]
version: 2
