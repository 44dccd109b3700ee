"""XGBoost, as the SoK ran it. Both backends use the library."""

import xgboost

from ppds_bench.core.arrays import Answers, Ints, Pixels
from ppds_bench.evaluation.scorers.base import threaded


def stock(x: Pixels, y: Ints, queries: Pixels, seed: int, threads: int) -> Answers:
    settings = {
        "objective": "multi:softprob",
        "num_class": int(y.max()) + 1,
        "colsample_bytree": 0.1,
        "seed": seed,
        "nthread": threads,
        # The defaults of release 0.90, all four of which have since changed.
        "max_depth": 3,
        "learning_rate": 0.1,
        "tree_method": "exact",
        "base_score": 0.5,
    }
    booster = xgboost.train(settings, xgboost.DMatrix(x, y, nthread=threads), num_boost_round=50)
    chances = booster.predict(xgboost.DMatrix(queries, nthread=threads))
    return chances.argmax(axis=1), chances


SCORER = threaded(stock)
