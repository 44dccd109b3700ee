format: 3
chosen_on: selection
settings:
  bandwidth: 0.015
origin: null
check: sha256-1a25a4432400a42a
