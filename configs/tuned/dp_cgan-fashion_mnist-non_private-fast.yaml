format: 3
chosen_on: selection
settings:
  clip: 4.0
origin: null
check: sha256-800057221b55cf38
