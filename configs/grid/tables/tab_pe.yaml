# The default, then one change at a time.
trials:
  - {}
  - {ranking_rounds: 24}
  - {population: 300}
  - {population: 3000}
