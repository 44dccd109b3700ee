target: ppds_bench.kinds.speech.metrics.attacks:CLIP_MEMBERSHIP
order: 1430
groups: [privacy, all, default]
takes: [speech]
