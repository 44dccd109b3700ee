# The default, then one change at a time.
trials:
  - {}
  - {bins: 32}
  - {bins: 16, levels: 2}
  - {rows: 5000}
