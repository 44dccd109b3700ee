target: ppds_bench.scorers.trees.xgboost:SCORER
version: 1
summary: XGBoost
label: XGB
order: 130
groups: [all]
seconds: 40
