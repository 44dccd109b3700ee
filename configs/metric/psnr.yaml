target: ppds_bench.metrics.pixels:PSNR
order: 230
groups: [fidelity, all]
