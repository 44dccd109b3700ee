format: 3
chosen_on: selection
settings:
  clip: 6.0
origin: null
check: sha256-9678d0f03b8778fb
