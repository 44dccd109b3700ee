format: 3
chosen_on: selection
settings:
  learning_rate: 0.004
origin: null
check: sha256-a26257b399e61d67
