target: ppds_bench.kinds.speech.metrics.attacks:SPEAKER_VERIFICATION
order: 1420
groups: [privacy, all, default]
takes: [speech]
