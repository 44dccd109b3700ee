"""PrivBayes (Zhang et al. 2014), with Gaussian noise: each column is drawn given a few others."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.core.settings import Count, Positive, Share
from ppds_bench.kinds.tables.methods import bayes_net, bins
from ppds_bench.kinds.tables.methods.clipping import Clipping
from ppds_bench.kinds.tables.noised_histograms import projected
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.marginals import Columns
from ppds_bench.privacy.plan import Plan, Release

_MOST_CELLS = 100_000
_MOST_CANDIDATES = 25_000
"""Over the whole fit. A table with too many columns for this gets fewer parents."""


@dataclass(frozen=True)
class PrivBayes(bayes_net.BayesNetMethod):
    bins: Count
    columns_share: Share
    selection_share: Share
    parents: Count
    usefulness: Positive

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("marginals", "adaptive"),))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        marginals, width = data.marginals("marginals"), data.schema.features
        first = self.columns_share if width > 1 else 1.0
        clipping = Clipping.choose(marginals, data.schema, first)
        binned = bins.measure_and_bin(marginals, data.schema, first - clipping.spent, self.bins)
        sizes = [len(column_bins.counts) for column_bins in binned]
        total = clipping.total or bins.total_of(binned)
        root = int(random.integers(width))
        placed = [bayes_net.Conditional(root, (), bins.shares(binned[root])[None])]
        while len(placed) < width:
            each = (1 - first) / (width - 1)
            share = each * (1 - self.selection_share)
            deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION)
            limit = min(total / (self.usefulness * deviation), _MOST_CELLS)
            candidates = self._candidates(
                [conditional.column for conditional in placed], sizes, limit
            )
            chosen = candidates[marginals.select_dependent(candidates, each * self.selection_share)]
            *parents, column = chosen
            noised = clipping.rescaled(marginals.measure(chosen, share), deviation**2)
            joint = projected(noised, total)
            # Where the noise has left nothing, the column follows its own counts.
            joint = joint.reshape(-1, sizes[column]) + bins.shares(binned[column])
            placed.append(
                bayes_net.Conditional(column, tuple(parents), joint / joint.sum(1)[:, None])
            )
        return bayes_net.to_state(placed, binned) | clipping.to_state(data.schema)

    def _parent_sets(self, placed: list[int], sizes: list[int]) -> list[tuple[Columns, int, float]]:
        """Each set of placed columns, its number of cells, and that with one more parent."""
        most = self.parents
        while most > 1 and math.comb(len(sizes), most + 1) > _MOST_CANDIDATES:
            most -= 1
        varied = sorted((c for c in placed if sizes[c] > 1), key=sizes.__getitem__)
        sets = []
        for count in range(most + 1):
            for parents in itertools.combinations(varied, count):
                cells = math.prod(sizes[column] for column in parents)
                unused = [sizes[column] for column in varied if column not in parents]
                grown = cells * unused[0] if unused and count < most else math.inf
                sets.append((tuple(sorted(parents)), cells, grown))
        return sets

    def _candidates(self, placed: list[int], sizes: list[int], limit: float) -> list[Columns]:
        """Each other column, after each set of parents that is small enough and cannot grow."""
        sets = self._parent_sets(placed, sizes)
        return [
            (*parents, column)
            for column in sorted(set(range(len(sizes))) - set(placed))
            for parents, cells, grown in sets
            if (not parents or cells * sizes[column] <= limit) and grown * sizes[column] > limit
        ]
