target: ppds_bench.kinds.tables.scorers.models:boosted_trees
version: 1
summary: scikit-learn's histogram gradient boosting
label: Boosted trees
order: 122
groups: [all]
takes: [tables]
libraries: {fast: [scikit-learn]}
