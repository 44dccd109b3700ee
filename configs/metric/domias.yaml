target: ppds_bench.attacks.measures:DOMIAS
order: 380
groups: [privacy, all, membership]
version: 2
