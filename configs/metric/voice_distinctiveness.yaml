target: ppds_bench.kinds.speech.metrics.distinctiveness:VOICE_DISTINCTIVENESS
order: 1410
groups: [fidelity, all, default]
takes: [speech]
