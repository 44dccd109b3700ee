# Every method for tables on every public one, at ε = 1. `ppds experiment all_tables` runs them.
datasets: [characters, adult, acs, diabetes]
budgets: [1]
seeds: 3
settings: {classifiers: [boosted_trees], metrics: [auroc, r2, tvd_1, tvd_2, tvd_3], tuned: false}

methods:
  tables:
  # The default metrics draw the pictures that a report shows.
  auto-pictures: {method: auto, name: Auto with pictures, seeds: 1, settings: {metrics: [default]}}
  independent:
  real: {budgets: [non_private], seeds: 1}

tables:
  accuracy: {score: boosted_trees, datasets: [characters]}
  auroc: {score: auroc, datasets: [adult, diabetes]}
  r2: {score: r2, datasets: [acs]}
  marginals: {score: tvd_2}
