target: ppds_bench.kinds.text.metrics.attacks:NEAREST_TEXT
order: 1230
groups: [privacy, all]
takes: [text]
