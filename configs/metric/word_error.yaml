target: ppds_bench.kinds.speech.metrics.word_error:WORD_ERROR
order: 1400
groups: [utility, all]
takes: [speech]
