"""The libraries' estimators, with the SoK's settings."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from ppds_bench.core.arrays import Answers, Floats, Ints, Model, Pixels
from ppds_bench.scorers.trees import samme

__all__ = ["MODELS", "ConvergenceWarning"]


def _estimator(make: Callable[..., Any], **settings: object) -> Model:
    def model(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
        estimator = make(**settings)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=seed)
        labels = estimator.fit(x, y).predict(queries)
        if hasattr(estimator, "predict_proba"):
            return labels, estimator.predict_proba(queries)
        values = estimator.decision_function(queries)
        return labels, values if values.ndim == 2 else np.column_stack([-values, values])

    return model


def adaboost(x: Pixels, y: Ints, queries: Pixels, seed: int) -> Answers:
    random = np.random.RandomState(seed)

    def fit_stump(weights: Floats) -> tuple[Floats, Ints, Ints]:
        stump = DecisionTreeClassifier(max_depth=1, random_state=random.randint(2**31 - 1))
        stump.fit(x, y, sample_weight=weights)
        return stump.tree_.value[:, 0], stump.apply(x), stump.apply(queries)

    return samme.boost(fit_stump, y)


def xgboost(x: Pixels, y: Ints, queries: Pixels, seed: int, column_share: float = 0.1) -> Answers:
    import xgboost as xgb

    settings = {
        "objective": "multi:softprob",
        "num_class": int(y.max()) + 1,
        "colsample_bytree": column_share,
        "seed": seed,
        "nthread": 1,
        # The defaults of release 0.90, all four of which have since changed.
        "max_depth": 3,
        "learning_rate": 0.1,
        "tree_method": "exact",
        "base_score": 0.5,
    }
    booster = xgb.train(settings, xgb.DMatrix(x, y, nthread=1), num_boost_round=50)
    chances = booster.predict(xgb.DMatrix(queries, nthread=1))
    return chances.argmax(axis=1), chances


MODELS: dict[str, Model] = {
    "mlp": _estimator(MLPClassifier),
    "logistic_reg": _estimator(LogisticRegression, solver="lbfgs", max_iter=5000),
    "random_forest": _estimator(RandomForestClassifier, n_estimators=100, class_weight="balanced"),
    "gaussian_nb": _estimator(GaussianNB),
    "bernoulli_nb": _estimator(BernoulliNB, binarize=0.5),
    "linear_svc": _estimator(LinearSVC, loss="hinge", dual=True, tol=1e-8, max_iter=10_000),
    "decision_tree": _estimator(DecisionTreeClassifier, class_weight="balanced"),
    "lda": _estimator(LinearDiscriminantAnalysis, solver="eigen", shrinkage=0.5),
    "adaboost": adaboost,
    "bagging": _estimator(BaggingClassifier, n_estimators=20, max_samples=0.1),
    "gbm": _estimator(GradientBoostingClassifier, n_estimators=50, subsample=0.1),
    "xgboost": xgboost,
}
