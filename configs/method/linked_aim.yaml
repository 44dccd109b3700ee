extends: aim   # whose settings are those of the fit to the people's summaries
target: ppds_bench.kinds.linked.methods.linked_aim.LinkedAIM
version: 2
label: Linked AIM
summary: AIM on each person's summary, and then their rows in order, given it
order: 90
groups: [linked]
takes: [linked]
seconds: 30
departures: []
settings:
  bins: 10
  cell_deviations: 0.0
  columns_share: 0.3
  target_weight: 1.0      # a target is only one of the summary's uses
  triple_weight: 0.0
  joint_cells: 0.0
  target_share: 0.0
  root_share: 0.65        # of the budget at most, for the people's summaries; rows get the rest
  correlations_share: 0.4 # of that, for the correlations of a summary's main numbers
  usefulness: 1.5         # the deviations of noise that a row's table must hold in a mean cell
profiles:
  smoke: {rounds_per_column: 1.0, megabytes: 0.05, steps: 5, final_steps: 20}
