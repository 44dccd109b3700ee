# The five earlier methods for tables, at three budgets. `ppds experiment tables` runs them.
datasets: [adult, acs, diabetes]
budgets: [10, 1, 0.2]
seeds: 3
settings: {classifiers: [boosted_trees], metrics: [auroc, r2, tvd_1, tvd_2, tvd_3], tuned: false}

methods:
  dp_merf:
  aim:
  mst:
  privbayes:
  pate_gan:
  independent:
  real: {budgets: [non_private], seeds: 1}

tables:
  auroc: {score: auroc, datasets: [adult, diabetes]}
  r2: {score: r2, datasets: [acs]}
  marginals: {score: tvd_2}

figures:
  marginals-by-epsilon: {kind: epsilon, score: tvd_2}
