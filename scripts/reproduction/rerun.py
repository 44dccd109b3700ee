"""`make rerun`: run committed cells again, and compare them with their records.

Usage: python -m scripts.reproduction.rerun PATTERN ..., with PPDS_STORE naming an empty store.
It exits with 1 if a figure is outside its tolerance.
"""

import math
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from scripts import common
from scripts.reproduction import reproduce

_STEADY = ("cnn", "mlp", "logistic_reg", "linear_svc", "lda", "bernoulli_nb")
STEADY_POINTS, OTHER_POINTS, METRIC_SHARE, AUROC = 2.0, 10.0, 0.15, 0.02


def gaps(kept: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, float, float]]:
    """Each figure's name, its change, and the change that is allowed. A missing one is NaN."""
    for name, value in kept["accuracy"].items():
        allowed = STEADY_POINTS if name in _STEADY else OTHER_POINTS
        yield name, 100 * _change(value, new["accuracy"].get(name)), allowed
    for name, value in kept["metrics"].items():
        if name in ("is", "frechet") or name.endswith("_auroc"):
            allowed = AUROC if name.endswith("_auroc") else METRIC_SHARE * value
            yield name, _change(value, new["metrics"].get(name)), allowed


def _change(kept: float, new: float | None) -> float:
    return math.nan if new is None else new - kept


def main(patterns: list[str]) -> int:
    names = [name for name in reproduce.matching(patterns) if reproduce.runs_of(name)]
    if not names:
        sys.exit('Name committed cells, as in: make rerun CELLS="dpgan-mnist-eps1"')
    outside = 0
    for name in names:
        reproduce.execute(name)
        fresh = reproduce.runs_in(common.STORE, common.STORE.read(*reproduce.place(name)))
        for index, kept in enumerate(reproduce.runs_of(name)):
            new: Mapping[str, Any] = (
                fresh[index] if index < len(fresh) else {"accuracy": {}, "metrics": {}}
            )
            for figure, gap, allowed in gaps(kept, new):
                within = abs(gap) <= allowed
                outside += not within
                print(name, figure, f"{gap:+.2f} of ±{allowed:.2f}", "" if within else "OUTSIDE")
    return int(outside > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
