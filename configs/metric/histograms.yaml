target: ppds_bench.kinds.tables.metrics.pictures:HISTOGRAMS
order: 630
groups: [fidelity, all, default]
takes: [tables]
