target: ppds_bench.kinds.tables.metrics.queries:QUERY_ERROR
order: 627
groups: [fidelity, all]
takes: [tables]
