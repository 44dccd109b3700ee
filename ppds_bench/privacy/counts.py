"""Noised counts and votes. Each unit spreads a weight of at most 1, so the sensitivity is 1."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.stream import GRID


def of_cells(
    ledger: Ledger, name: str, counts: NDArray[np.float64], share: float | None = None
) -> NDArray[np.float64]:
    """Every cell of a grid that is public, the empty ones too. An adaptive release takes a
    share."""
    exact = np.array(counts, np.float64)
    release = ledger.planned(name, "sum" if share is None else "adaptive")
    return ledger.release(release, exact, 1.0, share=share)


def of_names(
    ledger: Ledger, name: str, counts: Mapping[str, float], above: float, share: float | None = None
) -> dict[str, float]:
    """Only the names whose noised count is `above` the threshold, sorted. The rest leave no trace.

    A unit moves the counts of names that others hold too like any Gaussian release. The names
    that it alone holds show with no more than the chance that `threshold` was given.
    """
    names = sorted(counts)
    noised = of_cells(ledger, name, np.array([counts[n] for n in names]), share)
    return {n: float(count) for n, count in zip(names, noised, strict=True) if count > above}


def threshold(deviation: float, chance: float, names_per_unit: int) -> float:
    """It allows for half a step of the noise's grid."""
    return 1 + deviation * (-NormalDist().inv_cdf(chance / names_per_unit) + 0.5 / GRID)
