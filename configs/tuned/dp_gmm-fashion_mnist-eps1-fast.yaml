format: 3
chosen_on: selection
settings:
  texture: 0.8
  spread: 1.0
origin: null
check: sha256-984c57d04f2cf0f7
