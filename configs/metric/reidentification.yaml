target: ppds_bench.kinds.images.attacks.recognition:REIDENTIFICATION
order: 472
groups: [faces]
