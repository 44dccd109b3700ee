# The default, then one change at a time.
trials:
  - {}
  - {bins: 16}
  - {columns_share: 0.2}
  - {selection_share: 0.5}
