"""The survey's metrics for time series, on windows of consecutive values."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.evaluation.comparison import Role
from ppds_bench.evaluation.edit_distance import edit_distances
from ppds_bench.evaluation.subsets import subset
from ppds_bench.kinds.linked.metrics import order
from ppds_bench.kinds.linked.metrics.sets import Parts, Sets, mean_of
from ppds_bench.kinds.linked.people import Rows, places_in_groups

_SHORTEST, _LONGEST, _MOST_WINDOWS, _FEWEST_WINDOWS = 2, 24, 1000, 10
_PAIRS, _LONGEST_SEQUENCE = 1000, 50


def windows(rows: Rows, length: int) -> Floats:
    """The first so many values of each parent that has them."""
    last = np.flatnonzero(places_in_groups(rows.parent) == length - 1)
    return rows.values[last[subset(len(last), _MOST_WINDOWS), None] + np.arange(1 - length, 1)]


def _by_series(sets: Sets, role: Role, between: Callable[[Floats, Floats], float]) -> Parts:
    """A window is as long as the real series's median."""
    parts = {}
    for name, *which in order.series(sets):
        real, other = (order.values_of(sets, side, *which) for side in ("train", role))
        lengths = np.unique(real.parent, return_counts=True)[1]
        length = int(np.clip(np.median(lengths) if len(lengths) else 0, _SHORTEST, _LONGEST))
        first, second = windows(real, length), windows(other, length)
        are_enough = min(len(first), len(second)) >= _FEWEST_WINDOWS
        parts[name] = between(first, second) if are_enough else np.nan
    return parts


def mmd(real: Floats, other: Floats) -> float:
    """The biased estimate, with a Gaussian kernel as wide as the real windows' median distance."""
    from scipy.spatial.distance import cdist, pdist

    width = float(np.median(pdist(real, "sqeuclidean"))) or 1.0
    pairs = ((real, real), (other, other), (real, other))
    a, b, across = (np.exp(-cdist(*pair, "sqeuclidean") / (2 * width)).mean() for pair in pairs)
    return float(np.sqrt(max(a + b - 2 * across, 0)))


def correlation_gap(real: Floats, other: Floats, *, by_rank: bool) -> float:
    """The mean difference of the correlations between two steps of a window."""
    from scipy import stats

    def correlation(first: Floats, second: Floats) -> float:
        if not (first.std() and second.std()):
            return 0.0
        return float(
            stats.kendalltau(first, second)[0] if by_rank else np.corrcoef(first, second)[0, 1]
        )

    pairs = itertools.combinations(range(real.shape[1]), 2)
    gaps = [correlation(*real.T[[a, b]]) - correlation(*other.T[[a, b]]) for a, b in pairs]
    return float(np.abs(gaps).mean())


def mean_cosine(real: Floats, other: Floats) -> float:
    first, second = real.mean(0), other.mean(0)
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or np.nan))


def levenshtein(sets: Sets, role: Role) -> Parts:
    """How far the mean distance between two sequences of the set is from the real set's."""
    parts = {}
    for index, table in sets.children(ordered=True):
        if table.series:
            means = []
            for values, parent in (sets.tables(side).rows[index] for side in ("train", role)):
                place, owner = places_in_groups(parent), np.unique(parent, return_inverse=True)[1]
                lines, kept = (
                    np.full((owner.max(initial=0) + 1, _LONGEST_SEQUENCE), -1),
                    place < _LONGEST_SEQUENCE,
                )
                lines[owner[kept], place[kept]] = table.series_of(values)[kept]
                pairs = np.random.default_rng(0).integers(len(lines), size=(2, _PAIRS))
                means.append(edit_distances(*lines[pairs]).mean())
            parts[table.name] = abs(means[0] - means[1])
    return parts


WINDOW_MMD, PEARSON, KENDALL = (
    mean_of(label, summary, partial(_by_series, between=between))
    for label, summary, between in (
        ("Window MMD", "Maximum mean discrepancy of windows of a series", mmd),
        (
            "Pearson gap",
            "Error of the correlations between a window's steps",
            partial(correlation_gap, by_rank=False),
        ),
        ("Kendall gap", "The same with Kendall's τ", partial(correlation_gap, by_rank=True)),
    )
)
MEAN_COSINE = mean_of(
    "Mean series, cosine",
    "Cosine of the mean windows",
    partial(_by_series, between=mean_cosine),
    "higher",
)
LEVENSHTEIN = mean_of(
    "Levenshtein gap", "Error of the mean edit distance between sequences", levenshtein
)
