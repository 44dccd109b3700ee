format: 3
chosen_on: selection
settings:
  steps: 3000
origin: null
check: sha256-26ff7d2441e4bc7b
