format: 3
chosen_on: selection
settings:
  code_size: 20
origin: null
check: sha256-35f14fe8d5c3c0f9
