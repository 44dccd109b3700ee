target: ppds_bench.metrics.pixels:SSIM
order: 220
groups: [fidelity, all]
