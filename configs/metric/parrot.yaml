target: ppds_bench.kinds.images.attacks.recognition:PARROT
order: 473
groups: [faces]
