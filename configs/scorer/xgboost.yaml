target: ppds_bench.evaluation.scorers.trees.xgboost:SCORER
version: 2
summary: XGBoost
label: XGB
order: 130
groups: [all]
seconds: 140
threaded: true
libraries: {fast: [xgboost], stock: [xgboost]}
tables: {target: "ppds_bench.kinds.tables.scorers.models:XGBOOST", version: 1}
