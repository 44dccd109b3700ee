target: ppds_bench.kinds.text.metrics.fidelity:WORD_COSINE
order: 1200
groups: [fidelity, all, default]
takes: [text]
