target: ppds_bench.scorers.trees.xgboost:SCORER
version: 2
summary: XGBoost
label: XGB
order: 130
groups: [all]
seconds: 140
threaded: true
libraries: {fast: [xgboost], stock: [xgboost]}
tables: {target: "ppds_bench.scorers.tables.models:xgboost", version: 1}
