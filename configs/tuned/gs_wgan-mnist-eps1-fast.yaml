format: 3
chosen_on: selection
settings:
  iterations: 2500
origin: null
check: sha256-57023ca1f82e679a
