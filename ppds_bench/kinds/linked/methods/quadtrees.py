"""Counts a trace's points on a quadtree, whose squares split while they hold many."""

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.linked import traces, views
from ppds_bench.kinds.linked.people import earlier_rows, places_in_groups
from ppds_bench.kinds.linked.tree import LinkedTable
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.noised_histograms import projected
from ppds_bench.privacy.counting_handle import CountingHandle

_SPLITS, _MOST_SPLITS = 3, 2000
"""A square splits if its count passes so many deviations, and so many do on one level."""
_REGION_DEVIATIONS, _LARGEST_REGION, _MOST_REGIONS = 100, 0.15, 60
"""A region splits if it holds so many deviations, and this share of the points."""
_FINE_LEVEL, _SMALLEST_REGION = 4, 0.003
"""On each level above the first of these, half as many points split a region."""
_QUARTERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


def measure(
    data: CountingHandle, release: str, table: int, rows_per_person: int, share: float
) -> traces.Quadtree:
    """Each level is one marginal, in which all four quarters of a split square get noise."""
    squares, weights, regions = np.array([[0, 0, traces.SIDE]]), np.zeros(1), np.zeros(1, np.int64)
    is_split, largest = np.ones(1, bool), 0.0
    for level in range(traces.DEPTH):
        if not is_split.any():
            break
        side = traces.SIDE >> (level + 1)
        corners = (squares[is_split, None, :2] + side * _QUARTERS).reshape(-1, 2)
        quarters = np.column_stack([corners, np.full(len(corners), side)])
        marginals = data.view(views.Squares(table, rows_per_person, quarters)).marginals(release)
        noised = marginals.measure((0,), share / traces.DEPTH).reshape(-1, 4)
        deviation = max(marginals.deviation(share / traces.DEPTH), 0.1)
        if not level:
            weights[0] = max(noised.sum(), 1.0)
            largest = max(_LARGEST_REGION * weights[0], _REGION_DEVIATIONS * deviation)
        wholes = weights[is_split]
        shares = np.array([projected(four, max(four.sum(), deviation)) for four in noised])
        counts = (wholes[:, None] * shares / shares.sum(1, keepdims=True)).ravel()
        own = np.repeat(regions[is_split], 4)
        is_alone = np.bincount(regions)[regions[is_split]] == 1
        is_large = wholes > largest * min(2.0 ** (level - _FINE_LEVEL), 1)
        is_region = np.repeat(is_alone & is_large, 4)
        own[is_region] = regions.max() + 1 + np.arange(is_region.sum())
        kept = ~is_split
        squares = np.vstack([squares[kept], quarters])
        weights, regions = np.append(weights[kept], counts), np.append(regions[kept], own)
        least = max(_SPLITS * deviation, np.sort(noised, None)[::-1][_MOST_SPLITS:].max(initial=0))
        is_split = np.append(np.zeros(kept.sum(), bool), noised.ravel() > least)
    return traces.Quadtree(squares, weights + 1e-9, _merged(regions, weights))


def _merged(regions: Ints, weights: Floats) -> Ints:
    """The regions numbered from 0, with all the smallest as one."""
    sums = np.bincount(regions, weights)
    least = max(_SMALLEST_REGION * sums.sum(), np.sort(sums)[::-1][_MOST_REGIONS:].max(initial=0))
    return np.unique(np.where(sums[regions] > least, regions, -1), return_inverse=True)[1]


def points(
    table: LinkedTable,
    quadtree: traces.Quadtree,
    parent: Ints,
    moves: Floats,
    regions: Ints,
    random: np.random.Generator,
) -> Floats:
    """The coordinates of traces that make these moves. A return goes to any earlier point alike.

    `regions` has that of each first, last and new point.
    """
    place, rows = places_in_groups(parent), np.arange(len(parent))
    is_last = np.diff(parent, append=-1) != 0
    earlier = rows - 1 - (moves == traces.RETURNS) * (random.random(len(rows)) * place).astype(int)
    source = np.where((moves == traces.IS_NEW) | (place == 0) | is_last, rows, earlier)
    while (source[source] != source).any():
        source = source[source]
    # The last point is an earlier one, if the trace has been in its region.
    same_region = earlier_rows(parent * quadtree.region_count + regions[source])
    returning = is_last & (same_region >= 0) & (moves != traces.IS_NEW)
    source[returning] = source[same_region[returning]]
    return _anywhere_in(table, quadtree, regions, random)[source]


def _anywhere_in(
    table: LinkedTable, quadtree: traces.Quadtree, regions: Ints, random: np.random.Generator
) -> Floats:
    leaves = np.zeros(len(regions), np.int64)
    for region in np.unique(regions).tolist():
        own = np.flatnonzero(quadtree.regions == region)
        chances = quadtree.weights[own] / quadtree.weights[own].sum()
        leaves[regions == region] = random.choice(own, (regions == region).sum(), p=chances)
    squares, found = quadtree.squares[leaves], []
    shares = (squares[:, :2] + squares[:, 2:] * random.random((len(leaves), 2))) / traces.SIDE
    for place, along in zip(traces.places(table), shares.T, strict=True):
        grid = typed(table.columns[place])
        assert isinstance(grid, Ordered)
        low, high = grid.column.bounds
        found.append(grid.from_steps(grid.to_steps(low + along * (high - low))))
    return np.column_stack(found)
