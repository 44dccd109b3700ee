# The default, then the three changes that led the whole grid at eps 1.
trials:
  - {}
  - {texture: 0.8}
  - {texture: 0.8, spread: 1.0}
  - {texture: 0.8, sharpen: 1.0}
