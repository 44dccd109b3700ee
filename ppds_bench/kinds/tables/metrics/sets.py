"""The three sets of rows that a table's metrics and attacks compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ppds_bench.core import Json
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.subsets import Undefined, subset
from ppds_bench.kinds.tables.codes import filled
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.columns import Column, Table

BINS = 32
_MIDDLE, _FENCE = (0.01, 0.99), 10
"""A real value is a stray if it lies beyond these quantiles by so many times their distance."""


@dataclass(eq=False)
class Rows:
    """The training, synthetic and test rows, each read only on first use."""

    table: Table
    read: Callable[[Role], Floats]
    answers: Sequence[tuple[str, Json]] = ()
    """Each scorer's figures on the test set. The first gives the headline."""
    baseline: Callable[[str], Json] = lambda scorer: {}
    """That scorer's figures when it trains on the real rows."""
    jobs: Sequence[Job] = ()
    """Those that gave the answers."""
    groups: Sequence[str] = ()
    """The columns of `data.groups`."""
    _values: dict[Role, Floats] = field(default_factory=dict)
    _codes: dict[Role, Ints] = field(default_factory=dict)

    def values(self, role: Role, most: int | None = None) -> Floats:
        if role not in self._values:
            self._values[role] = self.read(role)
        if not len(values := self._values[role]):
            raise Undefined("No real rows are held out.")
        return values if most is None or len(values) <= most else values[subset(len(values), most)]

    def codes(self, role: Role) -> Ints:
        """A row for each column, in bins that no method chooses. The last code is for NaN.

        A column of numbers has one more bin below its bounds, and one above.
        """
        if role not in self._codes:
            pairs = zip(self.table.columns, self.values(role).T, strict=True)
            self._codes[role] = np.stack([_binned(*pair) for pair in pairs])
        return self._codes[role]

    @property
    def sizes(self) -> list[int]:
        return [bins_of(column) + 1 for column in self.table.columns]

    def scaled(self, role: Role, most: int | None = None) -> Floats:
        return scaled(self.table, self.values(role, most))

    @property
    def ordered(self) -> np.ndarray:
        return np.array([column.ordered for column in self.table.columns])


def on_real_ranges(table: Table, real: Floats) -> Table:
    """The table with the real rows' ranges as its bounds, so that wrong bounds show as errors."""
    pairs = zip(table.columns, real.T, strict=True)
    return replace(table, columns=tuple(_on_real_range(*pair) for pair in pairs))


def _on_real_range(column: Column, values: Floats) -> Column:
    """Special values, marks and strays are left out of the range, or it would have few bins."""
    grid, values = typed(column), values[np.isfinite(values)]
    if not isinstance(grid, Ordered) or not len(values):
        return column
    marks = grid.mark_values.tolist() if column.marks else []
    is_usual = ~np.isin(values, [*column.special, *marks])
    usual = values[is_usual] if is_usual.any() else values
    low, high = np.quantile(usual, _MIDDLE)
    if (reach := _FENCE * (high - low)) and not column.log_from:
        usual = usual[(usual >= low - reach) & (usual <= high + reach)]
    return replace(column, bounds=(float(usual.min()), float(usual.max())))


def scaled(table: Table, values: Floats) -> Floats:
    """Numbers run from 0 to 1 over their bounds, and only they may be NaN."""
    values = filled(table, values)
    for place, column in enumerate(table.columns):
        if column.ordered:
            low, high = column.bounds
            values[:, place] = (values[:, place].clip(low, high) - low) / (high - low or 1)
    return values


def _steps(column: Column, values: Floats) -> Floats:
    """How many of the column's possible values lie between its lower bound and each value."""
    ordered = typed(column)
    assert isinstance(ordered, Ordered)
    return (
        ordered.to_steps(values.clip(*column.bounds)) - ordered.to_steps(np.array(column.bounds))[0]
    )


def _span(column: Column) -> int:
    return int(_steps(column, np.array(column.bounds))[1]) + 1


def bins_of(column: Column) -> int:
    return min(BINS, _span(column)) + 2 if column.ordered else len(column.categories)


def _binned(column: Column, values: Floats) -> Ints:
    if column.ordered:
        count, (low, high) = bins_of(column) - 2, column.bounds
        inner = 1 + np.minimum(_bins_within(column, values, count), count - 1)
        values = np.select([values < low, values > high], [0, count + 1], inner)
    return np.nan_to_num(values, nan=bins_of(column)).astype(np.int32)


def _bins_within(column: Column, values: Floats, count: int) -> Floats:
    """Each value's place among `count` bins between the bounds, which are equal or else grow."""
    if not column.log_from or column.digits:
        return _steps(column, values) * count // _span(column)
    ends_and_values = np.append(column.bounds, values.clip(*column.bounds))
    logs = np.log(np.maximum(ends_and_values, column.log_from))
    return (logs[2:] - logs[0]) * count // (logs[1] - logs[0] or 1)


def distance(label: str, summary: str, figure: Callable[[Rows, Role], float]) -> Metric:
    """`figure` compares one set with the training rows."""

    def measure(metric: Metric, rows: Rows) -> Measured:
        value = compared(
            metric, lambda role: float(figure(rows, role)), len(rows.values("synthetic"))
        )
        return Measured({metric.name: value})

    return Metric(label, "lower", summary, "sets", measure)
