"""Shadow models on the records that should be easiest to find (Carlini et al. 2022)."""

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.evaluation.membership.game import flat
from ppds_bench.evaluation.neighbours import nearest

FITS, KNOWN, EACH_KIND = 32, 1000, 10
KINDS = ("outlier", "mislabelled", "inverted")
TARGETS = EACH_KIND * len(KINDS)


def chosen(pool: Records, classes: int, seed: int) -> tuple[Records, Records]:
    """The records that every fit has, and the targets by kind. They are chosen before any fit."""
    pool = pool[np.random.default_rng([seed, 4]).permutation(len(pool))[: 5 * KNOWN]]
    known = min(KNOWN, len(pool) - TARGETS)
    base, rest = pool[:known], pool[known:]
    distances = np.zeros(len(rest))
    for label in np.intersect1d(base.y, rest.y):
        of_class = rest.y == label
        distances[of_class] = nearest(flat(rest[of_class]), flat(base[base.y == label]))[0][:, 0]
    far = np.argsort(-distances, kind="stable")[:EACH_KIND]
    targets = rest[np.append(far, np.setdiff1d(np.arange(len(rest)), far)[: 2 * EACH_KIND])]
    kind, x, y = np.arange(TARGETS) // EACH_KIND, targets.x.copy(), targets.y.copy()
    y[kind == 1] = (y[kind == 1] + 1) % classes
    x[kind == 2] = 1 - x[kind == 2]
    return base, Records(x, y)


def in_out_mask(seed: int) -> NDArray[np.bool_]:
    """A [fit, target] mask that puts each target in a random half of the fits."""
    order = np.tile(np.arange(FITS)[:, None], TARGETS)
    return np.random.default_rng([seed, 5]).permuted(order, axis=0) < FITS // 2


def log_ratios(statistics: Floats, inside: NDArray[np.bool_]) -> Floats:
    """Log likelihood ratios of "in" to "out", from the other fits alone and with one variance."""
    ratios = np.empty_like(statistics)
    for fit in range(len(statistics)):
        others, within = np.delete(statistics, fit, 0), np.delete(inside, fit, 0)
        high, low = (others.mean(0, where=side) for side in (within, ~within))
        variance = np.square(others - np.where(within, high, low)).mean(0)
        gap, middle = high - low, (high + low) / 2
        ratios[fit] = gap * (statistics[fit] - middle) / (variance + 1e-6 * gap**2 + 1e-30)
    return ratios
