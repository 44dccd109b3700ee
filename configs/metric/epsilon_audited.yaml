target: ppds_bench.audit.metric:EPSILON_AUDITED
order: 490
groups: [privacy, all]
version: 2
takes: all
