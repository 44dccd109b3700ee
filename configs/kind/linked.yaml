target: ppds_bench.kinds.linked.kind:Linked
summary: People with their visits, series or traces, in linked tables or one long file
order: 30
