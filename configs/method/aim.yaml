target: ppds_bench.kinds.tables.methods.aim.AIM
version: 2
label: AIM
summary: Graphical model that keeps measuring the marginal it gets most wrong
order: 81
groups: [tables]
takes: [tables]
seconds: 20
"off":   # keys name these only where they have another value
  {wide_columns: 50, analyses_share: 0.5, follows_noise: false, target_share: 0.0, target_bins: 0,
  spares_rounds: false, rates_share: 0.0, cell_deviations: 0.0}
departures:
  - {mark: learnt bins}
  - {mark: sampled marginals}
  - mark: favours the target
    unless: {target_weight: 1, triple_weight: 0, joint_cells: 0, target_share: 0, target_bins: 0}
  - {mark: smoothed, unless: {smoothing: 0}}
  - {mark: spares rounds, unless: {spares_rounds: false}}
  - mark: other budget split
    unless:
      {columns_share: 0.05625, follows_noise: false, selection_share: 0.1, rates_share: 0}
settings:
  bins: 32                # about how many a column of numbers is cut into, at most
  cell_deviations: 8.0    # of noise, that a pair's mean cell is to hold; 0 keeps `bins` as it is
  columns_share: 0.4      # of the budget, for the counts of single columns
  selection_share: 0.1    # of each later part, for choosing what to measure
  rounds_per_column: 4.0  # sets the first rounds' noise; fewer rounds are run
  target_weight: 2.0      # of a pair that holds the target; other pairs have 1
  triple_weight: 1.0      # of a triple that holds the target; 0 leaves triples out
  joint_cells: 0.16       # times rows over noise: within so many, columns are first counted by target
  megabytes: 2.0          # the most that the model may grow to
  steps: 40               # of the estimator, after each round
  final_steps: 300
  smoothing: 0.05         # how far ties move towards those of neighbouring bins, each round
  wide_columns: 50        # past so many, a round measures one marginal for every eight columns
  analyses_share: 0.5     # of the budget, for a schema's declared analyses, if it has any
  follows_noise: true     # single columns get up to 1.6 times their share, or down to 0.3 times
  target_share: 0.6       # of the rest, for each column's pair with the target, where noise allows
  target_bins: 7          # of a target that is a number; 0 bins it like any column
  spares_rounds: true     # skip ties that noise would hide, and anneal no sooner than is due
  rates_share: 0.15       # with people: of the rest, for the rates that clipping shifts most
profiles:
  paper:   # For d columns, single columns get 0.9/16 of the budget, and a first round 1/(16d).
    {columns_share: 0.05625, rounds_per_column: 15.1, target_weight: 1.0, triple_weight: 0.0,
    joint_cells: 0.0, megabytes: 80.0, steps: 1000, final_steps: 1000, smoothing: 0.0,
    wide_columns: 1000, follows_noise: false, target_share: 0.0, target_bins: 0,
    spares_rounds: false, rates_share: 0.0, cell_deviations: 0.0}
  smoke: {rounds_per_column: 2.0, megabytes: 0.05, steps: 5, final_steps: 20}
cite: |
  @article{mckenna2022aim,
    author = {McKenna, Ryan and Mullins, Brett and Sheldon, Daniel and Miklau, Gerome},
    title = {{AIM}: An Adaptive and Iterative Mechanism for Differentially Private Synthetic Data},
    journal = {Proceedings of the VLDB Endowment},
    volume = {15},
    number = {11},
    pages = {2599--2612},
    year = {2022},
  }
