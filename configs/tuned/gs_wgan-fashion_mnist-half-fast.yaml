format: 3
chosen_on: selection
settings:
  iterations: 3500
origin: null
check: sha256-4bc7bd2fad55396c
