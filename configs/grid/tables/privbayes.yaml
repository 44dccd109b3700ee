# The default, then one change at a time.
trials:
  - {}
  - {usefulness: 2.0}
  - {usefulness: 10.0}
  - {bins: 16}
