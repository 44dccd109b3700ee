format: 3
chosen_on: selection
settings:
  learning_rate: 0.01
origin: null
check: sha256-84cbcf51b68698ba
