target: ppds_bench.evaluation.scorers.trees.bagging:SCORER
version: 1
summary: Bagged decision trees
label: Bagging
order: 110
groups: [all]
seconds: 14
libraries: {fast: [numba], stock: [scikit-learn]}
