"""Private-GSD's search. It reads only what has been released, so nothing here bears on ε."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numba import njit

from ppds_bench.core.arrays import Codes, Floats, Ints

if TYPE_CHECKING:
    from ppds_bench.kinds.tables.methods.private_gsd import Measured

_REDRAW, _COPY_NUMBER, _SWAP, _COPY_CATEGORIES = range(4)
_FIRST_TABLES = 5
_LEAST_SUCCESS = 0.01
"""Added to each kind's rate of success, so that none dies out."""


class _Layout(NamedTuple):
    """All marginals' cells, end to end. A row's cell is the sum of its two bins' offsets."""

    links: Ints
    """For each column in turn, a line for each of its marginals: the other column, and where in
    `offsets` this column's bins and the other's start."""
    first_links: Ints
    offsets: Ints
    weights: Floats
    """1 for a cell that counts in the loss, and else 0."""
    sizes: Ints
    numbers: Ints
    categories: Ints


class Search:
    """A table of bins, whose loss is the squared distance of its counts from the noised ones."""

    def __init__(
        self,
        measured: Sequence["Measured"],
        sizes: Sequence[int],
        is_number: Sequence[bool],
        count: int,
        random: np.random.Generator,
    ) -> None:
        self._measured, self._random = measured, random
        self._layout = _laid_out(measured, sizes, is_number, count)
        tables = random.integers(sizes, size=(_FIRST_TABLES, count, len(sizes))).astype(np.int16)
        self.rows: Codes = min(tables, key=lambda rows: self._loss(self._recounted(rows)))
        self._residuals = self._recounted(self.rows)

    @property
    def loss(self) -> float:
        return self._loss(self._residuals)

    def run(self, generations: int, proposals: int, tolerance: float) -> None:
        """Stop early once as many generations as there are rows gain under `tolerance`."""
        layout, period = self._layout, len(self.rows)
        possible = np.array([True, len(layout.numbers) > 0, True, len(layout.categories) > 0])
        chances = possible / possible.sum()
        for start in range(0, generations, period):
            before = self.loss
            kinds = self._random.choice(len(chances), min(period, generations - start), p=chances)
            gained = _evolve(layout, self.rows, self._residuals, kinds, proposals, self._random)
            if before - self.loss <= tolerance * before:
                return
            tries = np.bincount(kinds, minlength=len(chances)).clip(1)
            merits = possible * (np.bincount(kinds, gained, len(chances)) / tries + _LEAST_SUCCESS)
            chances = merits / merits.sum()

    def _loss(self, residuals: Floats) -> float:
        return float(self._layout.weights @ residuals**2)

    def _recounted(self, rows: Codes) -> Floats:
        parts = []
        for each in self._measured:
            first, second = (g[rows[:, c]] for c, g in zip(each.columns, each.groups, strict=True))
            counts = np.bincount(first * each.shares.shape[1] + second, minlength=each.shares.size)
            parts.append(counts - len(rows) * each.shares.ravel())
        return np.concatenate(parts)


def _laid_out(
    measured: Sequence["Measured"], sizes: Sequence[int], is_number: Sequence[bool], count: int
) -> _Layout:
    """Only a marginal's `count` largest cells are in the loss: the rows cannot fill more."""
    links: list[list[tuple[int, int, int]]] = [[] for _ in sizes]
    offsets, weights, cell, place = [], [], 0, 0
    for each in measured:
        (a, b), (of_a, of_b) = each.columns, each.groups
        offsets += [cell + of_a * each.shares.shape[1], of_b]
        links[a].append((b, place, place + len(of_a)))
        links[b].append((a, place + len(of_a), place))
        cell, place = cell + each.shares.size, place + len(of_a) + len(of_b)
        weights.append(np.zeros(each.shares.size))
        weights[-1][np.argsort(-each.shares, axis=None, kind="stable")[:count]] = 1
    return _Layout(
        np.concatenate(links),
        np.cumsum([0, *map(len, links)]),
        np.concatenate(offsets),
        np.concatenate(weights),
        np.array(sizes),
        np.flatnonzero(is_number),
        np.flatnonzero(np.logical_not(is_number)),
    )


@njit(cache=True)
def _evolve(
    layout: _Layout,
    rows: Codes,
    residuals: Floats,
    kinds: Ints,
    proposals: int,
    random: np.random.Generator,
) -> Floats:
    """A generation for each of `kinds`, and 1 for each whose best edit lowered the loss.

    An edit has two changes, each a row, a column and a bin. An edit of one cell gives it twice.
    """
    gained, best, edit = (
        np.zeros(len(kinds)),
        np.zeros((2, 3), np.int64),
        np.zeros((2, 3), np.int64),
    )
    for generation, kind in enumerate(kinds):
        least = -1e-9
        for _ in range(proposals):
            _propose(layout, rows, kind, random, edit)
            row, column, value = edit[0, 0], edit[0, 1], edit[0, 2]
            if row == edit[1, 0] and column == edit[1, 1]:
                change = _move(layout, rows, residuals, row, column, value, False)
            else:
                old = rows[row, column]
                change = _move(layout, rows, residuals, row, column, value, True)
                change += _move(layout, rows, residuals, edit[1, 0], edit[1, 1], edit[1, 2], False)
                _move(layout, rows, residuals, row, column, old, True)
            if change < least:
                least, gained[generation] = change, 1
                best[:] = edit
        for k in range(2 if gained[generation] else 0):
            _move(layout, rows, residuals, best[k, 0], best[k, 1], best[k, 2], True)
    return gained


@njit(cache=True, inline="always")
def _propose(
    layout: _Layout, rows: Codes, kind: int, random: np.random.Generator, edit: Ints
) -> None:
    row, other = _below(len(rows), random), _below(len(rows), random)
    if kind == _COPY_NUMBER:
        column = layout.numbers[_below(len(layout.numbers), random)]
    elif kind == _COPY_CATEGORIES:
        column = layout.categories[_below(len(layout.categories), random)]
    else:
        column = _below(len(layout.sizes), random)
    value = _below(layout.sizes[column], random) if kind == _REDRAW else rows[other, column]
    for k in range(2):
        edit[k, 0], edit[k, 1], edit[k, 2] = row, column, value
    if kind == _SWAP:
        edit[1, 0], edit[1, 2] = other, rows[row, column]
    elif kind == _COPY_CATEGORIES and random.random() < 0.5:
        second = layout.categories[_below(len(layout.categories), random)]
        edit[1, 1], edit[1, 2] = second, rows[other, second]


@njit(cache=True, inline="always")
def _below(count: int, random: np.random.Generator) -> int:
    """A whole number below `count`. numba's `integers` takes many times as long."""
    return int(random.random() * count)


@njit(cache=True, inline="always")
def _move(
    layout: _Layout,
    rows: Codes,
    residuals: Floats,
    row: int,
    column: int,
    value: int,
    for_good: bool,
) -> float:
    """The change in the loss if this cell had this bin. Only `for_good` is it given the bin."""
    links, offsets, weights = layout.links, layout.offsets, layout.weights
    old, change = rows[row, column], 0.0
    if old == value:
        return change
    for link in range(layout.first_links[column], layout.first_links[column + 1]):
        rest = offsets[links[link, 2] + rows[row, links[link, 0]]]
        left, entered = rest + offsets[links[link, 1] + old], rest + offsets[links[link, 1] + value]
        if left != entered:
            change += weights[left] * (1 - 2 * residuals[left])
            change += weights[entered] * (1 + 2 * residuals[entered])
            if for_good:
                residuals[left] -= 1
                residuals[entered] += 1
    if for_good:
        rows[row, column] = value
    return change
