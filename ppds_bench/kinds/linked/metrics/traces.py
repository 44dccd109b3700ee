"""The survey's metrics for location traces, over the box of the real points."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.evaluation.comparison import Role
from ppds_bench.kinds.linked.metrics.sets import Parts, Sets, mean_of
from ppds_bench.kinds.linked.people import Rows
from ppds_bench.kinds.linked.traces import places

_TRIP_CELLS, _POPULAR_CELLS, _LENGTH_BINS, _QUERIES, _FLOOR = 6, 20, 20, 200, 0.01


def points(sets: Sets, role: Role, index: int) -> Rows:
    """The known points, as shares of the box, with their traces numbered from 0."""
    found = []
    for side in ("train", role):
        values, parent = sets.tables(side).rows[index]
        own = values[:, places(sets.tree.tables[index])]
        known = ~np.isnan(own).any(1)
        found.append(Rows(own[known], np.unique(parent[known], return_inverse=True)[1]))
    low, high = found[0].values.min(0, initial=np.inf), found[0].values.max(0, initial=-np.inf)
    shares = (found[1].values - low) / np.where(high > low, high - low, 1)
    return Rows(shares.clip(0, 1), found[1].parent)


def _by_table(sets: Sets, role: Role, between: Callable[[Rows, Rows], float]) -> Parts:
    parts = {}
    for index, table in sets.children():
        if table.trace:
            real, other = points(sets, "train", index), points(sets, role, index)
            has_points = len(real.parent) and len(other.parent)
            parts[table.name] = between(real, other) if has_points else np.nan
    return parts


def _cells(shares: Floats, side: int) -> Ints:
    row, column = np.minimum(shares * side, side - 1).astype(np.int64).T
    cells: Ints = row * side + column
    return cells


def _divergence(real: Ints, other: Ints) -> float:
    """Jensen and Shannon's, in bits, so that 1 is the most."""
    from scipy.spatial.distance import jensenshannon

    size = max(real.max(), other.max()) + 1
    return float(jensenshannon(*(np.bincount(c, minlength=size) for c in (real, other)), 2) ** 2)


def trips(real: Rows, other: Rows) -> float:
    def ends(rows: Rows) -> Ints:
        cells, last = _cells(rows.values, _TRIP_CELLS), np.bincount(rows.parent).cumsum() - 1
        return cells[np.append(0, last[:-1] + 1)] * _TRIP_CELLS**2 + cells[last]

    return _divergence(ends(real), ends(other))


def lengths(real: Rows, other: Rows) -> float:
    def travelled(rows: Rows) -> Floats:
        steps = np.linalg.norm(np.diff(rows.values, axis=0), axis=1) * (np.diff(rows.parent) == 0)
        return np.bincount(rows.parent[1:], steps, rows.parent[-1] + 1).astype(float)

    cuts = np.linspace(0, travelled(real).max(), _LENGTH_BINS + 1)[1:-1]
    return _divergence(*(np.searchsorted(cuts, travelled(rows)) for rows in (real, other)))


def range_error(real: Rows, other: Rows) -> float:
    """A query asks for the share of the traces that have a point in a random rectangle."""
    corners = np.sort(np.random.default_rng(0).random((_QUERIES, 2, 2)), axis=1)

    def answers(rows: Rows) -> Floats:
        inside = (((low <= rows.values) & (rows.values <= high)).all(1) for low, high in corners)
        counts = [np.count_nonzero(np.bincount(rows.parent[each])) for each in inside]
        return np.array(counts) / (rows.parent[-1] + 1)

    wanted = answers(real)
    return float(np.mean(np.abs(answers(other) - wanted) / wanted.clip(_FLOOR)))


def popularity(real: Rows, other: Rows) -> float:
    from scipy import stats

    cells = (_cells(rows.values, _POPULAR_CELLS) for rows in (real, other))
    return float(stats.kendalltau(*(np.bincount(c, minlength=_POPULAR_CELLS**2) for c in cells))[0])


TRIPS, TRIP_LENGTHS, RANGE_QUERIES = (
    mean_of(label, summary, partial(_by_table, between=between))
    for label, summary, between in (
        ("Trips, JS", "Jensen–Shannon divergence of a trace's first and last cell", trips),
        ("Trip lengths, JS", "Jensen–Shannon divergence of the distance travelled", lengths),
        ("Range queries", "Relative error of the share of traces in a rectangle", range_error),
    )
)
POPULARITY = mean_of(
    "Popularity, τ",
    "Kendall's τ of the cells' visits",
    partial(_by_table, between=popularity),
    "higher",
)
