target: ppds_bench.kinds.images.metrics.diversity:MS_SSIM
order: 235
groups: [faces]
