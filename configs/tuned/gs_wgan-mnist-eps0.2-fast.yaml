format: 3
chosen_on: selection
settings:
  iterations: 1000
origin: null
check: sha256-9a2d427b2f102a8f
