# Its one release does not depend on the schedule, so these vary what it sees and can draw.
factors:
  - {}
  - {bandwidth: 0.5}   # finer detail, which noise hides sooner
  - {bandwidth: 2}     # coarser detail
  - {code_size: 2}     # more variety
