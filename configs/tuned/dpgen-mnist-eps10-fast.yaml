format: 3
chosen_on: selection
settings:
  langevin_steps: 6
origin: null
check: sha256-c7d016afe6e52457
