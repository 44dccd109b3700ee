format: 3
chosen_on: selection
settings:
  learning_rate: 0.003
origin: null
check: sha256-443005611a6ef4c6
