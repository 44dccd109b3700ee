target: ppds_bench.evaluation.scorers.trees.gbm:SCORER
version: 1
summary: Gradient boosting
label: GBM
order: 120
groups: [all]
seconds: 24
libraries: {fast: [numba], stock: [scikit-learn]}
