target: ppds_bench.kinds.images.metrics.pixels:PSNR
order: 230
groups: [fidelity, all]
