# A new method against two baselines. `class_means` is the plug-in in examples/plugin.
methods:
  dp_gmm:
  class_means: {name: Class means (ours)}
  real:
datasets: [digits]
budgets: [1, 10]
seeds: 3

tables:
  accuracy: {score: mlp}
figures:
  epsilon: {kind: epsilon, score: mlp}
ablations:
  speckle: {method: class_means, setting: method.speckle, values: [0.05, 0.1, 0.3], score: mlp}
