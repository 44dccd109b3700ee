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
SCREENING = ("mlp", "lda", "logistic_reg")
"""The classifiers whose mean ranks a sweep's settings."""

METHODS = ("dp_gmm", "dp_merf", "dp_cgan", "dpgan", "gs_wgan", "dp_sinkhorn", "dpgen")
DATASETS = ("mnist", "fashion_mnist")
SCENARIOS = ("non_private", "eps10", "eps1", "eps0.2", "half")
"""These three are what `all` means in a sweep: the SoK's cells, and DP-GMM's."""
