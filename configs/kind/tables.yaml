target: ppds_bench.kinds.tables.kind:Tables
summary: One table, in a text file, a workbook or Parquet
order: 20
migrations: ppds_bench.kinds.tables.migrations
