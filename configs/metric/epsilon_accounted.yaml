target: ppds_bench.evaluation.accounted:EPSILON_ACCOUNTED
order: 480
groups: [privacy, all]
takes: all
