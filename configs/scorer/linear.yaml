target: ppds_bench.kinds.tables.scorers.models:LINEAR
version: 1
summary: Logistic or ridge regression
label: Linear
order: 124
groups: [all]
takes: [tables, linked]
libraries: {fast: [scikit-learn]}
