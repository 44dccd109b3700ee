"""Draws codes at evenly spaced quantiles, so that their counts are near their expectation."""

import functools
from collections.abc import Callable

import numpy as np

from ppds_bench.core.arrays import Codes, Floats, Ints

COMPILED_FROM = 1000
"""For fewer rows, starting numba would take longer than the loop does in Python."""


def draw_codes(groups: Ints, chances: Floats, order: Ints, shifts: Floats, out: Codes) -> None:
    """Fill `out` with a code for each row, from the chances of the row's group."""
    loop = _compiled() if len(order) >= COMPILED_FROM else _draw
    loop(groups, chances, order, shifts, out)


@functools.cache
def _compiled() -> Callable[..., None]:
    from numba import njit

    return njit(cache=True)(_draw)


def _draw(groups: Ints, chances: Floats, order: Ints, shifts: Floats, out: Codes) -> None:
    """The rows of a group, taken in `order`, get the codes at evenly spaced quantiles of its
    chances. Counts are then within 1 of their expectation."""
    sizes, seen = np.zeros(len(chances)), shifts.copy()
    codes, reached = np.zeros(len(chances), np.int64), chances[:, 0].copy()
    for group in groups:
        sizes[group] += 1
    for row in order:
        group = groups[row]
        while seen[group] >= reached[group] * sizes[group] and codes[group] < chances.shape[1] - 1:
            codes[group] += 1
            reached[group] += chances[group, codes[group]]
        out[row] = codes[group]
        seen[group] += 1
