# Why two methods fall short of their published accuracy: another scorer, and hardly any noise.
datasets: [characters]
budgets: [1, 100]
seeds: 3
settings: {classifiers: [boosted_trees, mlp], metrics: [], tuned: false}

methods:
  tab_pe-scorers: {method: tab_pe}
  private_gsd-scorers: {method: private_gsd}

tables:
  accuracy: {score: [boosted_trees, mlp]}
