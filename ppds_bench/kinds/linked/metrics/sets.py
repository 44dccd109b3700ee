"""The three sets of people that the metrics compare."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ppds_bench.core import Json
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.metric import Better, Measured, Metric
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.linked.people import Tables
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.metrics import sets as flat_sets

Parts = dict[str, float]
"""A figure for each table, column or series that a metric looks at."""


class Sets:
    """The training, synthetic and test people, each read only on first use."""

    def __init__(
        self,
        tree: Tree,
        read: Callable[[Role], Tables],
        answers: Sequence[tuple[str, Json]] = (),
        baseline: Callable[[str], Json] = lambda scorer: {},
    ) -> None:
        self.tree, self.answers, self.baseline = tree, answers, baseline
        self._read, self.flat = functools.cache(read), functools.cache(self._flat)

    def tables(self, role: Role) -> Tables:
        if not len(tables := self._read(role)):
            raise Undefined("No real people are held out.")
        return tables

    def values(self, role: Role) -> Floats:
        """The root's rows."""
        return self.tables(role).rows[0].values

    def children(self, *, ordered: bool = False) -> Iterator[tuple[int, LinkedTable]]:
        for index, table in list(enumerate(self.tree.tables))[1:]:
            if table.order or not ordered:
                yield index, table

    def _flat(self, index: int) -> flat_sets.Rows:
        """One table's rows, as the metrics of flat tables bin them."""
        table = Table(self.tree.tables[index].columns)
        table = flat_sets.on_real_ranges(table, self.tables("train").rows[index].values)
        return flat_sets.Rows(table, lambda role: self.tables(role).rows[index].values)

    def codes(self, role: Role, index: int) -> Ints:
        """A line of bins for each column of one table."""
        if not self.tables(role).rows[index].values.size:
            return np.zeros(self.tables(role).rows[index].values.shape[::-1], np.int64)
        return self.flat(index).codes(role)


def tvd(first: Sequence[Ints], second: Sequence[Ints]) -> float:
    """The total variation distance between two sets of tuples of small whole numbers."""
    if not (len(first[0]) and len(second[0])):
        return float(len(first[0]) + len(second[0]) > 0)
    shape = [int(max(a.max(), b.max())) + 1 for a, b in zip(first, second, strict=True)]
    sides = (np.ravel_multi_index(tuple(side), shape) for side in (first, second))
    real, other = (np.bincount(cells, minlength=np.prod(shape)) / len(cells) for cells in sides)
    return float(np.abs(real - other).sum() / 2)


def mean_of(
    label: str, summary: str, parts: Callable[[Sets, Role], Parts], better: Better = "lower"
) -> Metric:
    """A metric that is the mean of its parts. Without any, it does not apply and is not shown."""

    def measure(metric: Metric, sets: Sets) -> Measured:
        def figure(role: Role) -> float:
            if not (found := synthetic if role == "synthetic" else _finite(parts(sets, role))):
                raise Undefined("Too few rows have what it needs.")
            return float(np.mean(list(found.values())))

        if not (every := parts(sets, "synthetic")):
            return Measured()
        synthetic = _finite(every)
        value = compared(metric, figure, len(sets.tables("synthetic")))
        return Measured({metric.name: replace(value, parts=synthetic)})

    return Metric(label, better, summary, "sets", measure)


def _finite(parts: Parts) -> Parts:
    return {name: float(figure) for name, figure in parts.items() if np.isfinite(figure)}
