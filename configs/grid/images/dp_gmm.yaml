# The default, then one change at a time. The sizes follow from eps in every setting.
trials:
  - {}
  - {clip: 0.6}
  - {clip: 1.0}
  - {spread: 1.0}
  - {spread: 1.3}
  - {texture: 0.2}
  - {texture: 0.8}
  - {sharpen: 0.6}
  - {sharpen: 1.0}
  - {least_kept: 0.7}
