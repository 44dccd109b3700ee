# The default, then one change at a time.
trials:
  - {}
  - {bandwidth: 0.02}
  - {bandwidth: 0.2}
  - {bins: 16}
