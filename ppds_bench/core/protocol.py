"""The names that the SoK's evaluation protocol fixes."""

CLASSIFIERS = (
    "cnn",
    "mlp",
    "logistic_reg",
    "random_forest",
    "gaussian_nb",
    "bernoulli_nb",
    "linear_svc",
    "decision_tree",
    "lda",
    "adaboost",
    "bagging",
    "gbm",
    "xgboost",
)
"""In the order of the tables."""
