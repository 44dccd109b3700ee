format: 3
chosen_on: selection
settings:
  iterations: 1500
origin: null
check: sha256-69814eafaf667f93
