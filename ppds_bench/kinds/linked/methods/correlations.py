"""Measures all correlations among a few numbers of each person's summary, and keeps them.

AIM keeps only the ties that it measures, and a summary has more that matter than it can afford.
One noised sum gives them all. Samples are then picked from more of AIM's rows, by weight.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.core.influence import Design, Products, bounded, clipped, evaluated
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.linked import views
from ppds_bench.kinds.linked.summaries import Layout, cells_of_totals
from ppds_bench.kinds.tables.row_source import RowSource
from ppds_bench.privacy.counting_handle import CountingHandle

RELEASE = "correlations"
_MOST_NUMBERS, _LEAST_SHARE, _UNCLIPPED = 21, 0.03, 0.85
"""The second is the share of the people in whom a number must differ from its median."""
_USUAL_ERROR, _LEAST_RIDGE, _STEPS = 0.15, 0.01, 80
"""The first is that of one of AIM's correlations, against which the noise is weighed."""
_LARGEST_GAP, _LEAST_EFFECTIVE = 0.55, 0.25
"""Closing a larger gap would leave the weight on a few rows. The second is the least effective
share of the rows."""
_CANDIDATES, _ROWS_AT_ONCE, _FACTORS = 4, 10_000, (0.2, 2.5)


class Correction(NamedTuple):
    """A row weighs exp(slopes · its clipped products)."""

    numbers: views.Numbers
    bound: float
    slopes: Floats

    def to_state(self) -> ArrayState:
        arrays = {
            "numbers": np.nan_to_num(self.numbers, nan=-1),
            "slopes": np.append(self.slopes, self.bound),
        }
        return {f"{RELEASE}.{name}": array for name, array in arrays.items()}

    @classmethod
    def of(cls, state: ArrayState) -> Self:
        places, values, *others = state[f"{RELEASE}.numbers"]
        slopes = state[f"{RELEASE}.slopes"]
        numbers = views.Numbers(
            places.astype(np.int64), np.where(values < 0, np.nan, values), *others
        )
        return cls(numbers, float(slopes[-1]), slopes[:-1])

    def applied(self, source: RowSource, layout: Layout) -> RowSource:
        def rows(count: int, seed: int) -> Iterator[Floats]:
            random = np.random.default_rng(seed)
            drawn = np.concatenate(list(source(_CANDIDATES * count, int(random.integers(2**32)))))
            parts = np.split(drawn, range(_ROWS_AT_ONCE, len(drawn), _ROWS_AT_ONCE))
            exponents = np.concatenate([self.slopes @ self._products(part) for part in parts])
            reached = _with_totals(np.exp(exponents - exponents.max()), drawn, layout).cumsum()
            places = (np.arange(count) + random.random()) / count * reached[-1]
            yield drawn[random.permutation(np.searchsorted(reached[:-1], places))]

        return rows

    def _products(self, rows: Floats) -> Floats:
        return bounded(
            [_products_of(len(self.numbers.places))], self.numbers.of(rows).T, self.bound
        )


def _with_totals(weights: Floats, drawn: Floats, layout: Layout) -> Floats:
    """The weights, changed so that people have about the measured numbers of events.

    Adding or dropping events afterwards would weaken their ties.
    """
    for child in (layout.children[index] for index in layout.tree.children(0)):
        if child.table.series and not child.columns.levels:
            counts = layout.summary_in(drawn, child.index).counts.astype(np.int64)
            cells, wanted = (
                cells_of_totals(child.with_flags(counts, drawn).sum(1)),
                child.scales.totals,
            )
            shares = np.bincount(cells, weights, len(wanted)) / weights.sum()
            weights = weights * (wanted[cells] / shares[cells].clip(1e-300)).clip(*_FACTORS)
    return weights


def measure(data: CountingHandle, layout: Layout, drawn: Floats) -> Correction:
    """`drawn` has extended rows from AIM's model."""
    numbers = _numbers(layout, drawn)
    count, size = len(numbers.places), max(data.schema.size, 1)
    products = _products_of(count)
    unclipped = evaluated([products], numbers.of(drawn).T)
    bound = max(float(np.quantile(np.linalg.norm(unclipped, axis=0), _UNCLIPPED)), 1.0)
    queries = data.view(views.Scores(dict(layout.scales), numbers)).regressions(
        RELEASE, range(count)
    )
    wanted = queries.noised_sum([products], bound, 1.0) / size
    noise = bound * data.budget.multipliers[RELEASE] / size
    ridge = max((noise / _USUAL_ERROR) ** 2, _LEAST_RIDGE)
    vectors = clipped(unclipped, bound)
    is_near = np.abs(wanted - vectors.mean(1)) < _LARGEST_GAP
    slopes = np.zeros(len(wanted))
    slopes[is_near] = _slopes(vectors[is_near].astype(np.float32), wanted[is_near], ridge)
    return Correction(numbers, bound, slopes)


def _slopes(vectors: Floats32, wanted: Floats, ridge: float) -> Floats:
    """Those that give the vectors about the wanted mean, and leave weight on enough rows."""
    from scipy import optimize, special

    def loss(slopes: Floats, ridge: float) -> tuple[float, Floats]:
        exponents = (slopes.astype(np.float32) @ vectors).astype(float)
        gap = vectors @ special.softmax(exponents).astype(np.float32) - wanted + ridge * slopes
        return special.logsumexp(exponents) - slopes @ (wanted - ridge * slopes / 2), gap

    slopes, options = np.zeros(len(wanted)), {"maxiter": _STEPS}
    while len(wanted):
        slopes = optimize.minimize(loss, slopes, (ridge,), "L-BFGS-B", True, options=options).x
        weights = special.softmax(slopes @ vectors)
        if 1 / (weights @ weights) >= _LEAST_EFFECTIVE * len(weights):
            break
        ridge *= 2
    return slopes


def _products_of(count: int) -> Products:
    """Each number, and the product of each two."""
    first, second = np.triu_indices(count + 1, 1)
    design = Design(
        "linear", count - 1, count - 1, 1.0, np.arange(count - 1), np.full(count - 1, np.nan)
    )
    plain = np.zeros(count), np.ones(count), np.array([first, second])
    return Products(design, *plain, np.zeros(len(first)), np.ones(len(first)))


def _numbers(layout: Layout, drawn: Floats) -> views.Numbers:
    """Those that vary of: levels, a table's largest count, the root's columns, and events."""
    columns, own = layout.columns(0), len(layout.own_columns(0))
    summaries = [layout.children[child].columns for child in layout.tree.children(0)]
    levels = [columns.index(column) for summary in summaries for column in summary.levels]
    events = [c for summary in summaries if not summary.levels for c in summary.counts]
    chosen = [(place, np.nan) for place in levels[: _MOST_NUMBERS // 3]]
    for summary in (summary for summary in summaries if summary.levels):
        counts = [columns.index(column) for column in summary.counts]
        chosen.append((counts[drawn[:, counts].sum(0).argmax()], np.nan))
    for place in range(own):
        if columns[place].ordered:
            chosen.append((place, np.nan))
        else:
            counts_of_categories = np.bincount(np.nan_to_num(drawn[:, place]).astype(int))
            chosen.append((place, float(counts_of_categories.argmax())))
    chosen += [(columns.index(column), 0.0) for column in events]
    places, values = np.array(chosen).T
    raw = views.Numbers(places.astype(np.int64), values, 0 * values, 0 * values).raw(drawn)
    known = np.where(np.isnan(raw).all(0), 0, raw)
    differing = np.mean(np.abs(known - np.nanmedian(known, 0)) > 0, 0)
    kept = np.flatnonzero(differing >= min(_LEAST_SHARE, differing.max()))[:_MOST_NUMBERS]
    centre, spread = np.nanmean(known[:, kept], 0), np.nanstd(known[:, kept], 0)
    return views.Numbers(
        places[kept].astype(np.int64), values[kept], centre, np.where(spread, spread, 1)
    )
