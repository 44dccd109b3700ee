"""PrivSyn's editing of rows towards marginals. It reads only what has been released."""

from collections.abc import Mapping

import numpy as np

from ppds_bench.core.arrays import Codes, Floats, Ints
from ppds_bench.privacy.marginals import Columns

_DECAY, _PASSES_PER_DECAY = 0.84, 20
_BISECTIONS = 20


def fit(
    rows: Codes, wanted: Mapping[Columns, Floats], passes: int, random: np.random.Generator
) -> None:
    """Edit the rows in place. Each pass takes the marginals in the order of their errors."""

    def error(columns: Columns) -> float:
        shares = wanted[columns]
        counts = np.bincount(_cells(rows, columns, shares.shape), minlength=shares.size)
        return float(np.abs(counts / rows.shape[1] - shares.ravel()).sum())

    joint = [columns for columns in wanted if len(columns) > 1]
    covered = set().union(*joint)
    sets = joint + [c for c in wanted if len(c) == 1 and c[0] not in covered]
    for done in range(passes):
        rate = _DECAY ** (done // _PASSES_PER_DECAY)
        for columns in sorted(sets, key=error, reverse=True):
            update(rows, columns, wanted[columns], rate, 1.0 if done % 2 else 0.5, random)


def update(
    rows: Codes,
    columns: Columns,
    shares: Floats,
    rate: float,
    copied_share: float,
    random: np.random.Generator,
) -> None:
    """Move rows from full cells to short ones, each of which grows by at most `rate` of itself.

    With a chance of `copied_share`, a moved row becomes a copy of a row in its new cell. Otherwise,
    or if that cell is empty, only these columns change.
    """
    cells = _cells(rows, columns, shares.shape)
    counts = np.bincount(cells, minlength=shares.size)
    target = shares.ravel() * len(cells)
    gains = np.minimum(target - counts, rate * np.where(counts, counts, target)).clip(0)
    losses = _balanced((counts - target).clip(0), counts, gains.sum())
    shuffled = random.permutation(len(cells))
    small = cells.astype(np.min_scalar_type(shares.size))  # NumPy sorts short integers faster.
    by_cell, starts = shuffled[np.argsort(small[shuffled], kind="stable")], counts.cumsum() - counts
    sources, goals = _each_repeated(losses, random), _each_repeated(gains, random)
    ranks = np.arange(len(sources)) - np.searchsorted(sources, sources)
    movers = random.permutation(by_cell[starts[sources] + ranks])[: len(goals)]
    goals = random.permutation(goals)[: len(movers)]
    is_copy = (counts[goals] > 0) & (random.random(len(goals)) < copied_share)
    models = by_cell[starts[goals[is_copy]] + random.integers(counts[goals[is_copy]])]
    rows[:, movers[is_copy]] = rows[:, models]
    rows[np.array(columns)[:, None], movers] = np.unravel_index(goals, shares.shape)


def _cells(rows: Codes, columns: Columns, shape: tuple[int, ...]) -> Ints:
    cells = rows[columns[0]].astype(np.int64)
    for column, size in zip(columns[1:], shape[1:], strict=True):
        cells = cells * size + rows[column]
    return cells


def _balanced(excess: Floats, counts: Ints, needed: float) -> Floats:
    """What each cell gives: its excess, but at most that share of its rows which meets the need."""
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_enough = np.minimum(excess, middle * counts).sum() >= needed
        low, high = (low, middle) if is_enough else (middle, high)
    return np.minimum(excess, high * counts)


def _each_repeated(amounts: Floats, random: np.random.Generator) -> Ints:
    """Each cell as often as its amount, rounded up or down at random."""
    whole = np.floor(amounts)
    times = whole + (random.random(len(amounts)) < amounts - whole)
    return np.repeat(np.arange(len(amounts)), times.astype(np.int64))
