target: ppds_bench.metrics.accounted:EPSILON_ACCOUNTED
order: 480
groups: [privacy, all]
takes: [images, tables]
