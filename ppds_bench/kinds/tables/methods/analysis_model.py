"""The model of the columns that declared analyses use, and its refits for their intervals.

docs/table-analyses.md explains the method.

The first model counts each column, the outcome with each term, and each pair of terms. A number has
six bins, and finer counts place its values within them. Each correction then takes the influence
function of the draw's regression: how far one more row would move each estimate. The real rows'
noised mean influence says how far their estimates lie from the draw's.
"""

import math
from typing import NamedTuple, TypeGuard

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.analyses import terms
from ppds_bench.kinds.tables.analyses.clipping_bound import Errors
from ppds_bench.kinds.tables.analyses.weighting import Weighting
from ppds_bench.kinds.tables.codes import encoded
from ppds_bench.kinds.tables.column_types import ColumnType, typed
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.methods import bayes_net, bins, pareto_tails
from ppds_bench.kinds.tables.methods.estimator import PrivatePGM
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.marginals import Columns, Marginals
from ppds_bench.privacy.regressions import RegressionQueries, ValuesPart

_COLUMNS_SHARE, _TABLES_SHARE = 0.2, 0.15
_ROUNDS = ((0.12, 1.0), (0.18, 0.8), (0.35, 0.65))
"""Each round's share, and the part of the measured gap that it closes."""
_BINS, _MOST_CELLS, _STEPS = 6, 20_000, 60
_MOST_SHUFFLED = 0.1
_ROWS = (8192, 32_768)
"""The least and the most rows that stand for the model."""
COHORT_SHARE = 0.88
"""Of the noised size. Smaller cohorts vary more, which allows for the bias that no replicate shows:
that of the model's own guesses within a bin and in the tails."""


class AnalysisModel(NamedTuple):
    rows: Floats
    """A large draw of the columns' values."""
    size: float
    """The noised number of units."""


def fit(queries: RegressionQueries, table: Table, random: np.random.Generator) -> AnalysisModel:
    """Spend all that `queries` may. The table has the analyses' columns alone."""
    rows, size = _first_draw(queries.marginals, table, random)
    deviation = queries.marginals.deviation(sum(share for share, _ in _ROUNDS))
    designs = [regression.design for regression in terms.regressions(table)]
    weighting = Weighting(designs, rows, Errors(1 / math.sqrt(size), deviation / size))
    for share, gain in _ROUNDS:
        statistics, bound = weighting.statistics()
        weighting.match(queries.noised_sum(statistics, bound, share) / size, gain)
    return AnalysisModel(rows[weighting.draw(len(rows), random)], size)


def replicates(
    model: AnalysisModel, table: Table, deviation: float, count: int, random: np.random.Generator
) -> list[Floats]:
    """Draws of `count` models, each fitted under fresh public noise to a cohort from this one.

    `deviation` is that of the real fit's noise at a share of 1. No real row is read.
    """
    chances, draws = np.full(len(model.rows), 1 / len(model.rows)), []
    for _ in range(count):
        copies = random.multinomial(round(COHORT_SHARE * model.size), chances)
        cohort = cohort_of(table, model.rows[copies > 0], copies[copies > 0].astype(float))
        draws.append(refit(cohort, table, deviation, random))
    return draws


def cohort_of(table: Table, rows: Floats, copies: Floats) -> ValuesPart:
    """Public rows, each of which stands for so many units."""
    return ValuesPart(encoded(table, rows), np.ascontiguousarray(rows.T), copies)


def refit(
    cohort: ValuesPart, table: Table, deviation: float, random: np.random.Generator
) -> Floats:
    """The draw of a fit to public rows, under public noise."""
    sizes, seed = [typed(column).size for column in table.columns], int(random.integers(2**63))
    return fit(RegressionQueries.simulated(cohort, sizes, deviation, seed), table, random).rows


def _first_draw(
    marginals: Marginals, table: Table, random: np.random.Generator
) -> tuple[Floats, float]:
    """Rows from a graphical model on coarse bins, and the noised number of units."""
    binned = _measure_columns(marginals, table)
    model = PrivatePGM.of_columns(binned)
    chosen: list[Columns] = []
    for names in terms.tables_of(table):
        columns = tuple(map(table.names.index, names))
        if model.cells_with(np.array([columns]))[0] <= _MOST_CELLS:
            model.linked[np.ix_(columns, columns)] = True
            chosen.append(columns)
    weights = np.sqrt([model.sizes[list(columns)].prod() for columns in chosen])
    for columns, weight in zip(chosen, weights, strict=True):
        share = _TABLES_SHARE * weight / weights.sum()
        deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION)
        model.add(columns, marginals.measure(columns, share), deviation**2)
    model.fit(_STEPS)
    codes = bayes_net.drawn(model.conditionals(), int(np.clip(2 * model.total, *_ROWS)), random)
    rows = bins.decode_bins(bins.to_state(binned), TableSchema.of(table, 1), codes, random)
    _fill_empty_cells(rows, table, marginals.deviation(_TABLES_SHARE) / model.total, random)
    return rows, model.total


def _fill_empty_cells(
    rows: Floats, table: Table, noise: float, random: np.random.Generator
) -> None:
    """Shuffle each term that has few values, among a share of the rows that follows the noise.

    A cell that noise has emptied would leave no rows to weight, and so no odds ratio.
    """
    count = int(min(2 * noise, _MOST_SHUFFLED) * len(rows))
    names = {name for analysis in table.analyses for name in analysis.terms}
    for place, column in enumerate(table.columns):
        if column.name in names and not _is_binned(typed(column)):
            chosen = random.choice(len(rows), count, replace=False)
            rows[chosen, place] = rows[random.permutation(chosen), place]


def _is_binned(grid: ColumnType) -> TypeGuard[Ordered]:
    return isinstance(grid, Ordered) and bool((~grid.apart).sum() > _BINS)


def _measure_columns(marginals: Marginals, table: Table) -> list[bins.Bins]:
    grids = [typed(column) for column in table.columns]
    weights, binned = np.array([grid.size for grid in grids]) ** (2 / 3), []
    for place, (grid, weight) in enumerate(zip(grids, weights, strict=True)):
        share = _COLUMNS_SHARE * weight / weights.sum()
        deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION)
        binned.append(_bins(grid, marginals.measure((place,), share), deviation))
        marginals.merge(place, binned[-1].groups)
    return binned


def _bins(grid: ColumnType, noised: Floats, deviation: float) -> bins.Bins:
    """Coarse bins that keep what a regression rests on: every level, and a number's tails."""
    inner = np.flatnonzero(~grid.apart)
    if not _is_binned(grid):
        counts = noised.copy()
        counts[inner] = counts[inner].clip(deviation / 2)
        each = np.ones(grid.size)
        return bins.Bins(np.arange(grid.size), each, counts, each * deviation**2)
    coarse = bins.binned(grid, noised, deviation, _BINS, keep_rare=False)
    counts = coarse.within * coarse.counts.clip(1)[coarse.groups]
    starts, ends = (edges[inner] for edges in grid.edges)
    counts[inner] = pareto_tails.with_tails(noised[inner], counts[inner], starts, ends, deviation)
    totals = np.bincount(coarse.groups, counts).astype(float)
    return coarse._replace(within=counts / totals[coarse.groups], counts=totals)
