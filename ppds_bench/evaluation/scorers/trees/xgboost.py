"""XGBoost, as the SoK ran it. Both backends use the library."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from joblib.externals import loky

from ppds_bench.core.arrays import Floats32, Ints, Predictions
from ppds_bench.evaluation.scorers.base import threaded

_Result = TypeVar("_Result")


def with_xgboost(function: Callable[..., _Result], *arguments: Any) -> _Result:
    """Call a function that imports XGBoost. On macOS it gets a process without PyTorch.

    There XGBoost loads Homebrew's OpenMP runtime and PyTorch its own, and the two can crash.
    """
    if sys.platform == "darwin":
        with loky.ProcessPoolExecutor(1, timeout=10) as process:
            result: _Result = process.submit(_with_libomp, function, *arguments).result()
    else:
        result = function(*arguments)
    return result


def _with_libomp(function: Callable[..., _Result], *arguments: Any) -> _Result:
    try:
        return function(*arguments)
    except ValueError as error:
        if "libomp" not in str(error):
            raise
        # A JobError would be stored as the score, and outlast the remedy.
        raise ImportError("XGBoost needs OpenMP on macOS. Run `brew install libomp`.") from None


def stock(x: Floats32, y: Ints, queries: Floats32, seed: int, threads: int) -> Predictions:
    return with_xgboost(_boosted, x, y, queries, seed, threads)


def _boosted(x: Floats32, y: Ints, queries: Floats32, seed: int, threads: int) -> Predictions:
    import xgboost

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
