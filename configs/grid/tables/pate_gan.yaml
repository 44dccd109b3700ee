# The default, then one change at a time.
trials:
  - {}
  - {rows_per_teacher: 20}
  - {rows_per_teacher: 80}
  - {rounds: 200}
