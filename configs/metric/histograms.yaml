target: ppds_bench.metrics.tables.pictures:HISTOGRAMS
order: 630
groups: [fidelity, all, default]
takes: [tables]
