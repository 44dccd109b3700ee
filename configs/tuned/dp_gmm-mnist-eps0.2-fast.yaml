format: 3
chosen_on: selection
settings:
  texture: 0.8
  sharpen: 1.0
origin: null
check: sha256-a83f1a5a93e0a0ee
