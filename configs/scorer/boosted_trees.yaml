target: ppds_bench.kinds.tables.scorers.models:BOOSTED_TREES
version: 1
summary: scikit-learn's histogram gradient boosting
label: Boosted trees
order: 122
groups: [all]
takes: [tables, linked]
libraries: {fast: [scikit-learn]}
