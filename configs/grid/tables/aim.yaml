# The default, then one change at a time.
trials:
  - {}
  - {target_weight: 1.0, triple_weight: 0.0}
  - {target_weight: 3.0, triple_weight: 3.0}
  - {bins: 16}
  - {columns_share: 0.3}
