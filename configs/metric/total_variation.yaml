target: ppds_bench.metrics.histograms:TOTAL_VARIATION
order: 130
groups: [fidelity, all]
