"""The compiled loops of the graphical model."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ppds_bench.core.arrays import Codes, Floats, Ints

_LEAST_LOG = -50.0
"""Of a factor's entry against its largest, so that products of many do not vanish."""


class Layout(NamedTuple):
    """A junction tree in flat arrays. Each column has a bucket: a table over the columns that are
    left when it is removed, with the column itself as the last axis.

    The factors of all measured sets, and then the buckets' messages, lie end to end in one vector.
    A link gives each cell of a bucket its place in that vector, for one factor or message.
    """

    factors: Ints
    """Where each factor starts. The last entry is where the messages do."""
    messages: Ints
    tables: Ints
    links: Ints
    """These three say where each bucket's part starts, in the order of removal."""
    places: NDArray[np.uint32]


@njit(cache=True)
def eliminate(linked: NDArray[np.bool_], sizes: Ints) -> tuple[Ints, NDArray[np.bool_], float]:
    """Remove the column with the smallest bucket, again and again, linking its neighbours.

    It gives their order, each one's neighbours at its removal, and the cells of all buckets.
    """
    count, linked = len(sizes), linked.copy()
    order, around, total = np.empty(count, np.int64), np.zeros_like(linked), 0.0
    cells = sizes.astype(np.float64)
    for a in range(count):
        linked[a, a] = False
        for b in range(count):
            if linked[a, b]:
                cells[a] *= sizes[b]
    for step in range(count):
        order[step] = column = cells.argmin()
        total, around[column] = total + cells[column], linked[column]
        cells[column], neighbours = np.inf, np.flatnonzero(linked[column])
        for one in neighbours:
            linked[one, column] = False
            cells[one] /= sizes[column]
            for other in neighbours:
                if one != other and not linked[one, other]:
                    linked[one, other] = True
                    cells[one] *= sizes[other]
    return order, around, total


@njit(cache=True)
def cells_with(linked: NDArray[np.bool_], sizes: Ints, sets: Ints) -> Floats:
    """The model's cells if each row of `sets` were measured too. A row ends at a negative entry."""
    cells = np.empty(len(sets))
    for index in range(len(sets)):
        wider, is_new = linked.copy(), False
        for a in sets[index]:
            for b in sets[index]:
                if a > b >= 0 and not linked[a, b]:
                    wider[a, b] = wider[b, a] = is_new = True
        cells[index] = eliminate(wider, sizes)[2] if is_new else 0.0
    return cells


@njit(cache=True, error_model="numpy")
def infer(layout: Layout, theta: Floats, total: float, tables: Floats, out: Floats) -> None:
    """Fill `tables` with each column's chances given its bucket's others, and `out` with the
    marginals of the measured sets, followed by those of the messages."""
    factors, messages, starts, links, places = layout
    values = np.empty(len(out))
    for k in range(len(factors) - 1):
        top = theta[factors[k] : factors[k + 1]].max()
        for i in range(factors[k], factors[k + 1]):
            values[i] = np.exp(max(theta[i] - top, _LEAST_LOG))
    for bucket in range(len(starts) - 1):
        table = tables[starts[bucket] : starts[bucket + 1]]
        message = values[messages[bucket] : messages[bucket + 1]]
        width = len(table) // len(message)
        table[:] = 1
        for link in range(links[bucket], links[bucket + 1], len(table)):
            place = places[link : link + len(table)]
            for i in range(len(table)):
                table[i] *= values[place[i]]
        for row in range(len(message)):
            chances = table[row * width : (row + 1) * width]
            message[row] = chances.sum()
            scale = 1 / message[row]
            for i in range(width):
                chances[i] *= scale
        top = 1 / message.max()
        for row in range(len(message)):
            message[row] = max(message[row] * top, 1e-40)
    out[:] = 0
    for bucket in range(len(starts) - 2, -1, -1):
        table = tables[starts[bucket] : starts[bucket + 1]]
        above = out[messages[bucket] : messages[bucket + 1]]
        width, belief = len(table) // len(above), np.empty(len(table))
        for row in range(len(above)):
            mass = total if len(above) == 1 else above[row]
            chances, part = table[row * width :], belief[row * width :]
            for i in range(width):
                part[i] = mass * chances[i]
        for link in range(links[bucket], links[bucket + 1], len(table)):
            place = places[link : link + len(table)]
            for i in range(len(table)):
                out[place[i]] += belief[i]


@njit(cache=True)
def count(codes: Codes, sizes: Ints, sets: Ints, starts: Ints) -> Floats:
    """The marginals of up to three columns each, end to end."""
    counts = np.zeros(starts[-1], np.int32)
    cells = np.empty(codes.shape[1], np.uint32)
    for index in range(len(sets)):
        cells[:] = 0
        for column in sets[index]:
            if column >= 0:
                size, row = np.uint32(sizes[column]), codes[column]
                for i in range(len(cells)):
                    cells[i] = cells[i] * size + np.uint32(row[i])
        part = counts[starts[index] :]
        for cell in cells:
            part[cell] += 1
    return counts.astype(np.float64)
