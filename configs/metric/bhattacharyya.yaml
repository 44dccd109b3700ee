target: ppds_bench.metrics.histograms:BHATTACHARYYA
order: 140
groups: [fidelity, all]
