target: ppds_bench.kinds.text.kind:Text
summary: Short texts in one column of a table, with or without labels
order: 40
