target: ppds_bench.evaluation.scorers.trees.random_forest:SCORER
version: 1
summary: Random forest
label: Forest
order: 40
groups: [all]
seconds: 23
libraries: {fast: [numba], stock: [scikit-learn]}
