target: ppds_bench.evaluation.scorers.trees.adaboost:SCORER
version: 1
summary: AdaBoost on stumps
label: Ada
order: 100
groups: [all]
seconds: 41
libraries: {fast: [numba], stock: [scikit-learn]}
