target: ppds_bench.kinds.text.metrics.perplexity:PERPLEXITY
order: 1220
groups: [fidelity, all, default]
takes: [text]
