"""Measures each child table's `Scales`, which its summary needs, and stores them as arrays."""

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.linked import summaries, traces, views
from ppds_bench.kinds.linked.methods import quadtrees, row_counts
from ppds_bench.kinds.linked.methods.denoising import denoised
from ppds_bench.kinds.linked.people import MOST_ROWS
from ppds_bench.kinds.linked.schema import linked
from ppds_bench.kinds.linked.summaries import Scales
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.columns import Column
from ppds_bench.kinds.tables.methods import bins
from ppds_bench.privacy.counting_handle import CountingHandle

_TOTALS, _HISTOGRAMS, _QUADTREE = 0.5, 0.15, 0.2
"""Shares of a child's release."""
_FREQUENT = 0.03
"""The share of a table's rows that a series needs to have its levels."""


def release_of(table: LinkedTable) -> str:
    return f"rows of {table.name}"


def share_of(table: LinkedTable) -> float:
    """That of the child's release which `measure` spends."""
    return (
        _TOTALS + _HISTOGRAMS * bool(summaries.measurements(table)) + _QUADTREE * bool(table.trace)
    )


def usual_rows(tree: Tree, totals: dict[int, Floats], index: int) -> int:
    """About the number of rows of this table that most people stay within."""
    if not index:
        return 1
    above = usual_rows(tree, totals, tree.parents[index])
    return min(above * row_counts.usual_count(totals[index]), MOST_ROWS)


def measure(data: CountingHandle) -> dict[int, Scales]:
    tree, scales = linked(data.schema).tree, {}
    totals: dict[int, Floats] = {}
    for index, table in list(enumerate(tree.tables))[1:]:
        release = release_of(table)
        counted = views.Totals(index, usual_rows(tree, totals, table.parent))
        totals[index] = row_counts.measure(data, release, counted, _TOTALS)
        norm = row_counts.clipping_norm(usual_rows(tree, totals, index))
        frequent, histograms = _histograms(data, views.Columns(index, norm))
        quadtree = quadtrees.measure(data, release, index, norm, _QUADTREE) if table.trace else None
        scales[index] = Scales(totals[index], frequent, histograms, quadtree)
    return scales


def _histograms(data: CountingHandle, view: views.Columns) -> tuple[Ints, tuple[Floats, ...]]:
    """The frequent series, and the shares of each measurement's codes in each series."""
    table = linked(data.schema).tree.tables[view.table]
    if not (measured := summaries.measurements(table)):
        return np.zeros(0, np.int64), ()
    marginals, share = data.view(view).marginals(release_of(table)), _HISTOGRAMS / len(measured)
    deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION / 10)
    series = () if table.series is None else (table.names.index(table.series),)
    histograms, sums = [], np.zeros(table.series_count)
    for place in measured:
        noised = marginals.measure((*series, place), share).reshape(table.series_count, -1)
        counts = np.array([_cleaned(table.columns[place], line, deviation) for line in noised])
        sums += counts.sum(1)
        # A series that noise hides takes the values of all the others.
        counts += 1e-6 * counts.sum(0) / max(counts.sum(), 1) + 1e-12
        histograms.append(counts / counts.sum(1, keepdims=True))
    largest = np.argsort(-sums, kind="stable")[: summaries.MOST_LEVELS // len(measured)]
    return np.sort(largest[sums[largest] >= _FREQUENT * sums.sum()]), tuple(histograms)


def _cleaned(column: Column, noised: Floats, deviation: float) -> Floats:
    """Missing values get no share here."""
    rising, counts = summaries.rising_codes(column), np.zeros(len(noised))
    counts[rising] = denoised(noised[rising], deviation)
    return counts


def to_state(scales: dict[int, Scales]) -> ArrayState:
    state: ArrayState = {}
    for index, (totals, frequent, histograms, quadtree) in scales.items():
        arrays = {"totals": totals, "frequent": frequent}
        arrays |= {f"histogram.{k}": histogram for k, histogram in enumerate(histograms)}
        arrays |= quadtree._asdict() if quadtree else {}
        state |= {f"table.{index}.{name}": array for name, array in arrays.items()}
    return state


def part_of(state: ArrayState, index: int) -> ArrayState:
    """The arrays of one child table."""
    start = f"table.{index}."
    return {name.removeprefix(start): a for name, a in state.items() if name.startswith(start)}


def of_state(state: ArrayState, tree: Tree) -> dict[int, Scales]:
    scales = {}
    for index, table in list(enumerate(tree.tables))[1:]:
        own, count = part_of(state, index), len(summaries.measurements(table))
        histograms = tuple(own[f"histogram.{k}"] for k in range(count))
        fields = traces.Quadtree._fields
        quadtree = traces.Quadtree(*(own[name] for name in fields)) if table.trace else None
        scales[index] = Scales(own["totals"], own["frequent"], histograms, quadtree)
    return scales
