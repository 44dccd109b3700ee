# The default, then one change at a time.
trials:
  - {}
  - {bins: 8}
  - {rounds: 20}
  - {selection_share: 0.2}
