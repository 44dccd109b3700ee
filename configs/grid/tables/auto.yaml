# It is meant to need no tuning.
trials:
  - {}
