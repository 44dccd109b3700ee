target: ppds_bench.metrics.histograms:JENSEN_SHANNON
order: 120
groups: [fidelity, all]
