target: ppds_bench.kinds.images.metrics.pixel_histograms:TOTAL_VARIATION
order: 130
groups: [fidelity, all]
