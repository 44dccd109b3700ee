format: 3
chosen_on: selection
settings:
  learning_rate: 0.001
origin: null
check: sha256-b44ad3d362634c16
