"""Each column's fine codes, measured once, and merged into the fewer bins that a model learns.

A sample's bin is split back into codes by the same noised counts.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Codes, Floats, Ints
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.tables.column_types import ColumnType, typed
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.methods import tails
from ppds_bench.kinds.tables.methods.quantile_sampling import draw_codes
from ppds_bench.kinds.tables.noised_histograms import projected
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.privacy.marginals import Marginals

LEAST_DEVIATION = 1.0
"""Stands in for the noise's where there is less, since weights and thresholds divide by it."""
MEAN_ABSOLUTE = math.sqrt(2 / math.pi)
"""Of a standard normal."""
_RARE = 2.0
"""A bin holds at least so many deviations of rows."""
_NEW_LEVEL = 5.0
"""What a step in a smoothed histogram must gain in squared error, in variances."""
_NOT_EMPTY = 2.0
"""A stretch whose count is below so many of its deviations is taken for empty."""
_POWER, _MOST_VALUES = 0.67, 250


class Bins(NamedTuple):
    groups: Ints
    """Each code's bin."""
    within: Floats
    """Each code's chance within its bin."""
    counts: Floats
    variances: Floats
    """Each bin's noised count, and the variance of its noise."""
    joint: Floats | None = None
    """The counts, split by the codes of the column that they were counted with."""


def measure_and_bin(
    marginals: Marginals,
    schema: Schema,
    share: float,
    most: int,
    by: int | None = None,
    once: Callable[[Callable[[], Floats]], Floats] = lambda release: release(),
    target_bins: int = 0,
) -> list[Bins]:
    """Spend `share` on the columns' counts. `marginals` then counts bins, about `most` a number.

    Each other column is counted together with the column `by`, whose codes stay as they are.
    A fit that may be resumed passes `once`, which keeps the release. With `target_bins`, a target
    that is a number gets about so many, which are narrow where that helps a prediction most.
    """
    table = table_of(schema)
    grids = [typed(column) for column in table.columns]
    shares = np.array([grid.size for grid in grids]) ** _POWER
    shares *= share / shares.sum()
    sets = [(c,) if by is None or c == by else (c, by) for c in range(len(grids))]

    def release() -> Floats:
        parts = [marginals.measure(*pair).ravel() for pair in zip(sets, shares, strict=True)]
        return np.concatenate(parts)

    found, cells = [], [math.prod(grids[c].size for c in columns) for columns in sets]
    parts = np.split(once(release), np.cumsum(cells)[:-1])
    total = float(np.average([part.sum() for part in parts], weights=shares / cells))
    for column, part in enumerate(parts):
        joint = part.reshape(grids[column].size, -1)
        deviation = max(marginals.deviation(shares[column]), LEAST_DEVIATION)
        deviation *= math.sqrt(joint.shape[1])
        whole = column == table.target_index
        counts, deviation = _with_learnt_shares(grids[column], joint.sum(1), deviation, total)
        column_bins = binned(
            grids[column], counts, deviation, most, keep_rare=whole, few=target_bins * whole
        )
        if len(sets[column]) > 1:
            column_bins = column_bins._replace(
                joint=np.stack([np.bincount(column_bins.groups, j) for j in joint.T], 1)
            )
        found.append(column_bins)
        marginals.merge(column, column_bins.groups)
    return found


def noise_of_columns(marginals: Marginals, schema: Schema, rows: float) -> float:
    """A column's codes times their deviation, over `rows`, summed over the columns.

    It is what `measure_and_bin` would add if it had the whole release.
    """
    sizes = np.array([typed(column).size for column in table_of(schema).columns])
    return float(marginals.deviation(1) * (sizes**_POWER).sum() ** 1.5 / rows)


def _with_learnt_shares(
    grid: ColumnType, noised: Floats, deviation: float, total: float
) -> tuple[Floats, float]:
    """The counts and their deviation, averaged with any that were paid for as facts."""
    column, total = grid.column, max(total, 1.0)
    if len(column.shares) != len(noised):
        return noised, deviation
    weight = deviation**2 / (deviation**2 + (column.share_deviation * total) ** 2)
    counts = weight * total * np.array(column.shares) + (1 - weight) * noised
    return counts, max(deviation * math.sqrt(1 - weight), LEAST_DEVIATION)


def binned(
    grid: ColumnType, noised: Floats, deviation: float, most: int, *, keep_rare: bool, few: int = 0
) -> Bins:
    keys, cleaned = np.arange(grid.size), noised.clip(0)
    if grid.column.ordered:
        inner = np.flatnonzero(~grid.apart)
        cleaned[inner] = smoothed(noised[inner], deviation)
        if isinstance(grid, Ordered) and grid.column.log_from and not grid.column.values:
            starts, ends = (edges[inner] for edges in grid.edges)
            tail = tails.fitted_tail(noised[inner], starts, ends, deviation)
            hidden, noised = inner[~np.isnan(tail)], noised.copy()
            cleaned[hidden] = noised[hidden] = tail[~np.isnan(tail)]
        least = max(_RARE * deviation, cleaned[inner].sum() / most * (len(inner) > most))
        keys[inner] = inner[_first_of_run(cleaned[inner], least)]
        if few and isinstance(grid, Ordered) and len(inner) > most:
            starts, ends = (edges[inner] for edges in grid.edges)
            weights = cleaned[inner] ** _POWER * (ends - starts) ** (1 - _POWER)
            keys[inner] = inner[_first_of_run(weights, weights.sum() / few)]
        if np.count_nonzero(cleaned[inner]) == 1 < len(inner):
            # In one bin with the commonest code, all the others would have no chance.
            top, rest = inner[cleaned[inner].argmax()], inner[cleaned[inner] == 0]
            keys[top], keys[rest] = top, rest[0]
            cleaned[rest] = projected(noised[rest], max(noised[rest].sum(), deviation))
    elif not keep_rare and (rare := noised < _RARE * deviation).any():
        keys[rare] = np.flatnonzero(rare)[0]
        cleaned[rare] = projected(noised[rare], max(noised[rare].sum(), deviation))
    groups = np.unique(keys, return_inverse=True)[1]
    within = (cleaned + 1e-9) / np.bincount(groups, cleaned + 1e-9)[groups]
    counts, codes = np.bincount(groups, noised).astype(float), np.bincount(groups).astype(float)
    return Bins(groups, within, counts, codes * deviation**2)


def total_of(binned: Sequence[Bins]) -> float:
    """The number of rows, as the noised counts have it."""
    precisions = [1 / column_bins.variances.sum() for column_bins in binned]
    return max(
        float(np.average([column_bins.counts.sum() for column_bins in binned], weights=precisions)),
        1.0,
    )


def shares(column_bins: Bins) -> Floats:
    total = max(column_bins.counts.sum(), 1.0)
    return projected(column_bins.counts, total) / total


def smoothed(noised: Floats, deviation: float) -> Floats:
    """The step function that is nearest to the counts, at a price for each step."""
    sums, costs = np.append(0, noised.cumsum()) / deviation, np.zeros(len(noised) + 1)
    last = np.zeros(len(sums), int)
    for end in range(1, len(sums)):
        options = costs[:end] - (sums[end] - sums[:end]) ** 2 / np.arange(end, 0, -1)
        last[end], costs[end] = options.argmin(), options.min() + _NEW_LEVEL
    ends, result = [len(noised)], np.zeros(len(noised))
    while ends[-1]:
        ends.append(int(last[ends[-1]]))
    for end, start in itertools.pairwise(ends):
        if sums[end] - sums[start] > _NOT_EMPTY * (end - start) ** 0.5:
            result[start:end] = noised[start:end].mean()
    return result


def _first_of_run(counts: Floats, least: float) -> Ints:
    """Cut the counts into runs of about `least`. A count that reaches it alone starts a run."""
    firsts, first, held, left = np.zeros(len(counts), np.int64), 0, 0.0, counts.sum()
    for place, count in enumerate(counts):
        if held >= least / 2 and left >= least / 2 and held + count / 2 > least:
            first, held = place, 0.0
        firsts[place], held, left = first, held + count, left - count
    return firsts


def to_state(binned: Sequence[Bins]) -> ArrayState:
    state: ArrayState = {}
    for column, (groups, within, *_) in enumerate(binned):
        state[f"bins.{column}"], state[f"within.{column}"] = groups, within
    return state


def sizes_in(state: ArrayState, schema: Schema) -> list[int]:
    return [int(state[f"bins.{column}"].max()) + 1 for column in range(schema.features)]


def decode_bins(
    state: ArrayState, schema: Schema, bins: Codes, random: np.random.Generator
) -> Floats:
    """Each column's bins → rows of values."""
    count = bins.shape[1]
    values, codes = np.empty((count, len(bins))), np.empty(count, np.int16)
    for index, column in enumerate(table_of(schema).columns):
        grid, groups = typed(column), state[f"bins.{index}"]
        chances = np.zeros((groups.max() + 1, grid.size))
        chances[groups, np.arange(grid.size)] = state[f"within.{index}"]
        order, shifts = random.permutation(count), random.random(len(chances))
        draw_codes(bins[index].astype(np.int64), chances, order, shifts, codes)
        places = _places(grid, codes, random.random((count,)))
        values[:, index] = grid.decode(codes.astype(np.int64), places)
    return values


def _places(grid: ColumnType, codes: Codes, uniform: Floats) -> Floats:
    """Where in its code each value lies. Beside a spike that holds most rows, only a few evenly
    spread places are used: a model that bins by quantiles would else give the rest few bins."""
    counts = np.bincount(codes, minlength=grid.size)
    if 2 * counts[grid.apart].sum() < len(codes):
        return uniform
    levels = max(_MOST_VALUES // int(np.count_nonzero(counts)), 1)
    return (np.floor(uniform * levels) + 0.5) / levels
