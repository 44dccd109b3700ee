target: ppds_bench.evaluation.scorers.trees.decision_tree:SCORER
version: 1
summary: One decision tree
label: Tree
order: 80
groups: [all]
seconds: 8
libraries: {fast: [numba], stock: [scikit-learn]}
