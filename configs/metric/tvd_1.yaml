target: ppds_bench.kinds.tables.metrics.marginals:TVD_1
order: 600
groups: [fidelity, all, default]
takes: [tables, linked]
linked: {target: "ppds_bench.kinds.linked.metrics.links:TVD_1"}
