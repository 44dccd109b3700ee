"""PrivSyn (Zhang et al. 2021): measure the most dependent pairs, and edit rows to fit them."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.core.settings import Count, NonNegative, Share
from ppds_bench.kinds.tables.methods import bayes_net, bins, gradual_update, stored_rows
from ppds_bench.kinds.tables.methods.consistency import Noised, consistent
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.marginals import Columns
from ppds_bench.privacy.plan import Plan, Release

_POWER = 2 / 3
"""Marginals share a budget in proportion to this power of their cells, for the least L1 error."""
_MOST_PAIR_CELLS, _MOST_SHARED_COLUMNS = 100_000, 2


@dataclass(frozen=True)
class PrivSyn(stored_rows.BinnedRowsMethod):
    bins: Count
    columns_share: Share
    scores_share: Share
    least_gain: NonNegative
    clique_cells: Count
    rows: Count
    passes: Count

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("marginals", "adaptive"),))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        marginals = data.marginals("marginals")
        first = self.columns_share if data.schema.features > 1 else 1.0
        binned = bins.measure_and_bin(marginals, data.schema, first, self.bins)
        total, sizes = bins.total_of(binned), [len(column_bins.counts) for column_bins in binned]
        measured: dict[Columns, Noised] = {
            (c,): Noised(b.counts, b.variances.mean()) for c, b in enumerate(binned)
        }
        varied = [column for column, size in enumerate(sizes) if size > 1]
        pairs = [
            p for p in itertools.combinations(varied, 2) if _cells(p, sizes) <= _MOST_PAIR_CELLS
        ]
        if pairs:
            scoring = (1 - first) * self.scores_share
            scores, left = marginals.measure_dependence(pairs, scoring), 1 - first - scoring
            chosen = chosen_pairs(
                pairs, scores, sizes, marginals.deviation(left), self.least_gain * total
            )
            sets = merged_cliques(chosen, sizes, self.clique_cells)
            weights = np.array([_cells(columns, sizes) for columns in sets]) ** _POWER
            for columns, share in zip(sets, left * weights / weights.sum(), strict=True):
                deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION)
                measured[columns] = Noised(marginals.measure(columns, share), deviation**2)
        wanted = consistent(measured, total)
        alone = [bayes_net.Conditional(c, (), wanted[c,][None]) for c in range(len(sizes))]
        rows = bayes_net.drawn(alone, self.rows, random)
        gradual_update.fit(rows, wanted, self.passes, random)
        return stored_rows.to_state(rows, binned)


def _cells(columns: Columns, sizes: Sequence[int]) -> int:
    return math.prod(sizes[column] for column in columns)


def chosen_pairs(
    pairs: Sequence[Columns],
    scores: Floats,
    sizes: Sequence[int],
    deviation: float,
    least_gain: float,
) -> list[Columns]:
    """Add the pair that most lowers the noise of those chosen plus the scores of the others.

    `deviation` is that of one marginal with the whole budget. A column that is left out is then
    linked to its best partner among the chosen columns.
    """
    weights = np.array([_cells(pair, sizes) for pair in pairs]) ** _POWER
    is_chosen = np.zeros(len(pairs), bool)
    while not is_chosen.all():
        held = weights[is_chosen].sum()
        noise = bins.MEAN_ABSOLUTE * deviation * ((held + weights) ** 1.5 - held**1.5)
        gains = np.where(is_chosen, -np.inf, scores - noise)
        if is_chosen.any() and gains.max() <= least_gain:
            break
        is_chosen[gains.argmax()] = True
    ends = np.array(pairs)
    is_linked = np.isin(ends, ends[is_chosen])
    for column in np.unique(ends[~is_linked]):
        if len(options := np.flatnonzero((ends == column).any(1) & is_linked.any(1))):
            is_chosen[options[scores[options].argmax()]] = True
    return list(itertools.compress(pairs, is_chosen))


def merged_cliques(
    pairs: Sequence[Columns], sizes: Sequence[int], most_cells: int
) -> list[Columns]:
    """Replace pairs by cliques of under `most_cells`, largest first, that hardly overlap.

    Listing all cliques can take exponential time, so one is grown from each pair, by the columns
    with the fewest bins.
    """
    neighbours: list[set[int]] = [set() for _ in sizes]
    for a, b in pairs:
        neighbours[a].add(b)
        neighbours[b].add(a)
    cliques = set()
    for pair in pairs:
        clique = pair
        for column in sorted(neighbours[pair[0]], key=lambda column: (sizes[column], column)):
            if (
                neighbours[column].issuperset(clique)
                and _cells((*clique, column), sizes) < most_cells
            ):
                clique = (*clique, column)
        cliques.add(tuple(sorted(clique)))
    merged: list[Columns] = []
    for clique in sorted(cliques, key=lambda clique: (-len(clique), clique)):
        if len(clique) > 2 and len(set(clique) & set().union(*merged)) <= _MOST_SHARED_COLUMNS:
            merged.append(clique)
    return merged + [pair for pair in pairs if not any(set(pair) <= set(each) for each in merged)]
