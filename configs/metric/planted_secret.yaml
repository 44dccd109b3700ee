target: ppds_bench.kinds.text.metrics.attacks:PLANTED_SECRET
order: 1240
groups: [privacy, all]
takes: [text]
