# The default, then one change at a time.
trials:
  - {}
  - {bins: 16}
  - {least_gain: 0.0}
  - {clique_cells: 500}
