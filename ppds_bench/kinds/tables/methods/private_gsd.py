"""Private-GSD (Liu et al. 2023): a genetic search for a table that has all pairs' noised counts."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ppds_bench.core import Schema, UsageError
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.core.settings import Count, NonNegative
from ppds_bench.kinds.tables.methods import bins, stored_rows
from ppds_bench.kinds.tables.methods.positions import ordered_bins
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.marginals import Marginals
from ppds_bench.privacy.plan import Plan, Release

MOST_COLUMNS = 200


@dataclass(frozen=True)
class Measured:
    """The noised shares of a pair of columns, whose bins were first merged into `groups`."""

    columns: tuple[int, int]
    groups: tuple[Ints, Ints]
    shares: Floats


@dataclass(frozen=True)
class PrivateGSD(stored_rows.BinnedRowsMethod):
    bins: Count
    levels: Count
    rows: Count
    proposals: Count
    generations: Count
    tolerance: NonNegative

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        if schema.features > MOST_COLUMNS:
            raise UsageError(
                f"Private-GSD measures every pair of columns, and takes at most {MOST_COLUMNS} "
                "columns. Use method=aim."
            )
        return Plan((Release("marginals", "adaptive"),))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        from ppds_bench.kinds.tables.methods.genetic_search import Search  # It starts numba.

        marginals, width = data.marginals("marginals"), data.schema.features
        first = width / (width + math.comb(width, 2))
        binned = bins.measure_and_bin(marginals, data.schema, first, self.bins)
        if width == 1:
            codes = random.choice(len(binned[0].counts), (1, self.rows), p=bins.shares(binned[0]))
            return stored_rows.to_state(codes.astype(np.int16), binned)
        ordered = ordered_bins(binned, data.schema)
        sizes = [len(column_bins.counts) for column_bins in binned]
        measured = self._measure(marginals, sizes, ordered, bins.total_of(binned), 1 - first)
        is_number = [column.ordered for column in table_of(data.schema).columns]
        search = Search(measured, sizes, is_number, self.rows, random)
        search.run(self.generations, self.proposals, self.tolerance)
        return stored_rows.to_state(search.rows.T.copy(), binned)

    def _measure(
        self, marginals: Marginals, sizes: list[int], ordered: list[Ints], total: float, left: float
    ) -> list[Measured]:
        """Every pair. One with a number is measured at each level, whose bins are halved."""
        pairs = list(itertools.combinations(range(len(sizes)), 2))
        again = [pair for pair in pairs if any(len(ordered[column]) > 2 for column in pair)]
        share = left / (len(pairs) + len(again) * (self.levels - 1))
        groups, measured = [np.arange(size) for size in sizes], []
        for level in range(self.levels):
            for a, b in again if level else pairs:
                shares = (marginals.measure((a, b), share) / total).clip(0, 1)
                measured.append(Measured((a, b), (groups[a], groups[b]), shares))
            for column, inner in enumerate(ordered):
                halved = _halved(groups[column].max() + 1, np.unique(groups[column][inner]))
                marginals.merge(column, halved)
                groups[column] = halved[groups[column]]
        return measured


def _halved(size: int, ordered: Ints) -> Ints:
    """Each bin's group, if every second ordered bin joins the one before. Two stay two."""
    keys = np.arange(size)
    if len(ordered) > 2:
        keys[ordered[1::2]] = ordered[:-1:2]
    return np.unique(keys, return_inverse=True)[1]
