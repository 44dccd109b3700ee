target: ppds_bench.kinds.images.metrics.pixels:SSIM
order: 220
groups: [fidelity, all]
