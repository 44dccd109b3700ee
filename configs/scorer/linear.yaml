target: ppds_bench.scorers.tables.models:linear
version: 1
summary: Logistic or ridge regression
label: Linear
order: 124
groups: [all]
takes: [tables]
libraries: {fast: [scikit-learn]}
