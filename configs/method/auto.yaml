target: ppds_bench.kinds.tables.methods.auto.Auto
version: 1
label: Auto
summary: AIM, or a mixture of Gaussians where a trial within ε shows that it is better
order: 90
groups: [tables]
takes: [tables]
seconds: 20
"off": {cell_deviations: 0.0}   # keys name it only where it has another value
settings:
  trial_share: 0.2        # of the budget, on a table of numbers and classes; others have no trial
  least_gain: 0.03        # the accuracy that correlations must add, for the mixture to be chosen
  mixture_steps: 24
  mixture_rate: 0.25      # the length of a step; 1 is that of EM
  rows_per_parameter: 0.8 # of a component, in deviations of the noise
  most_components: 16     # in a class
  # The rest are the defaults of aim.yaml, which explains them.
  bins: 32
  cell_deviations: 8.0
  columns_share: 0.4
  selection_share: 0.1
  rounds_per_column: 4.0
  target_weight: 2.0
  triple_weight: 1.0
  joint_cells: 0.16
  megabytes: 2.0
  steps: 40
  final_steps: 300
  smoothing: 0.05
  wide_columns: 50
  analyses_share: 0.5
  follows_noise: True
  target_share: 0.6
  target_bins: 7
  spares_rounds: True
  rates_share: 0.15
profiles:
  smoke: {rounds_per_column: 2.0, megabytes: 0.05, steps: 5, final_steps: 20, mixture_steps: 3}
