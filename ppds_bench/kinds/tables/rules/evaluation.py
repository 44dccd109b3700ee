"""Says of each row whether it meets a condition: yes, no, or unknown where a value is missing.

A comparison of a mark with a number is unknown too, as is one of `(other)` with a text that it may
stand for. A category such as NA counts as missing, and yet `ward == "NA"` finds it.
"""

import functools
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core.arrays import Floats
from ppds_bench.data.sheets import is_missing
from ppds_bench.kinds.tables.codes import filled
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.column_types.dates import Date
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.columns import OTHER, Column, Table
from ppds_bench.kinds.tables.rules.syntax import (
    All,
    Amount,
    AnyOf,
    Arithmetic,
    Clause,
    Comparison,
    Condition,
    Missing,
    Name,
    Not,
    walk,
)
from ppds_bench.kinds.tables.spelling.dates import DAY
from ppds_bench.kinds.tables.text import Cells

Truths = NDArray[np.int8]
Mask = NDArray[np.bool_]
NO, UNKNOWN, YES = np.int8(0), np.int8(1), np.int8(2)
"""In this order, `and` is the least of its parts, and `or` the greatest."""
_ROUNDING = 1e-15
"""The most that one operation on floats errs by, as a share of its operands."""
_SIGNS = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le},
    **{">": operator.gt, ">=": operator.ge},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
}


class Numbers(NamedTuple):
    """An amount in each row. NaN is unknown."""

    values: Floats
    error: Floats
    """How far floats may have moved each value, so that 0.1 + 0.2 equals 0.3."""
    seconds: int = 0
    """What 1 counts: a day for dates, a second for times and durations, and else no time."""

    @classmethod
    def exact(cls, values: Floats, seconds: int = 0) -> "Numbers":
        return cls(values, np.abs(values) * _ROUNDING, seconds)

    def counting(self, seconds: int) -> "Numbers":
        """The same in another unit of time, if both are units of time."""
        if not (seconds and self.seconds) or seconds == self.seconds:
            return self
        ratio = self.seconds / seconds
        return Numbers(self.values * ratio, self.error * 2 * ratio, seconds)


def stored_seconds(column: Column) -> int:
    """The seconds that 1 counts in the column's stored values, or 0 if it holds no times."""
    if column.kind == "date":
        return Date.unit(typed(column).declared())
    return int(column.kind in ("time", "duration"))


def rule_seconds(column: Column) -> int:
    """The same for its values in a rule."""
    return DAY if column.kind == "date" else stored_seconds(column)


@functools.lru_cache(maxsize=1024)
def category_numbers(column: Column) -> Floats:
    """The number that each category spells, or NaN; and a last NaN for `OTHER`."""
    cells = Cells.of(column.categories)
    return np.append(cells.numbers.values[cells.index], np.nan)


@functools.lru_cache(maxsize=1024)
def missing_categories(column: Column) -> Mask:
    """Which categories are texts for no value, such as NA; and a last False for `OTHER`."""
    return np.array([*map(is_missing, column.categories), False])


@functools.lru_cache(maxsize=4096)
def quoted_number(column: Column, text: str) -> float:
    """What a quoted text is in a rule on this ordered column, or NaN."""
    grid = typed(column)
    assert isinstance(grid, Ordered)
    try:
        return grid.read_field(text) / (rule_seconds(column) or 1)
    except ValueError:
        return np.nan


def is_rounded(comparison: Comparison) -> bool:
    """Whether it equates a column with a product or a quotient, which the column must round."""
    sides = (comparison.left, comparison.right)
    has_ratio = any(isinstance(n, Arithmetic) and n.sign in "*/" for n in walk(comparison))
    return comparison.sign in ("==", "!=") and has_ratio and any(isinstance(s, Name) for s in sides)


class Rows:
    """Rows of a table's values. Each answer depends on its own row alone, and none raises."""

    def __init__(self, table: Table, values: Floats) -> None:
        self._values, self._places = values, {name: j for j, name in enumerate(table.names)}
        self._table = table

    def column(self, name: str) -> Column:
        return self._table.columns[self._places[name]]

    def stored(self, name: str) -> Floats:
        return self._values[:, self._places[name]]

    def broken(self, clauses: Sequence[Clause]) -> NDArray[np.int32]:
        """How many of the clauses each row breaks."""
        counts = np.zeros(len(self._values), np.int32)
        for clause in clauses:
            counts += self.truths(clause.condition) == NO
        return counts

    def truths(self, condition: Condition) -> Truths:
        match condition:
            case All(parts):
                return functools.reduce(np.minimum, map(self.truths, parts))
            case AnyOf(parts):
                return functools.reduce(np.maximum, map(self.truths, parts))
            case Not(part):
                return YES - self.truths(part)
            case Missing(Name(name)):
                column = self.column(name)
                if column.ordered:
                    return _truths(np.isnan(self.stored(name)))
                return _truths(missing_categories(column))[self._codes(name)]
        return np.broadcast_to(self._compared(condition), len(self._values))

    def numbers(self, amount: Amount) -> Numbers:
        if isinstance(amount, Name):
            return self._of_column(amount.name)
        if not isinstance(amount, Arithmetic):
            return Numbers.exact(np.array([amount]))
        left, right = self.numbers(amount.left), self.numbers(amount.right)
        right, seconds = right.counting(left.seconds), left.seconds or right.seconds
        with np.errstate(all="ignore"):
            values = _SIGNS[amount.sign](left.values, right.values)
            values = np.where(np.isinf(values), np.nan, values)
            if amount.sign in "+-":
                return Numbers(values, left.error + right.error, seconds)
            error = left.error * np.abs(right.values) + right.error * np.abs(left.values)
            if amount.sign == "*":
                return Numbers(values, error, seconds)
            return Numbers(values, error / right.values**2, 0 if right.seconds else seconds)

    def as_stored(self, name: str, amount: Amount) -> Floats:
        """The amount as the nearest stored value of this column, whatever its bounds; or NaN."""
        column = self.column(name)
        if pair := self._two_categories(Name(name), amount):
            return self._as_category_of(*pair)
        values = self.numbers(amount).counting(stored_seconds(column)).values
        if isinstance(grid := typed(column), Ordered):
            return _nearest(grid, values)
        places = {number: place for place, number in enumerate(category_numbers(column).tolist())}
        distinct, index = np.unique(values.round(9), return_inverse=True)
        return np.array([places.get(number, np.nan) for number in distinct.tolist()], float)[index]

    def _codes(self, name: str) -> NDArray[np.intp]:
        """A category column's places, with one more for `OTHER`."""
        column = self.column(name)
        places = filled(Table((column,)), self.stored(name)[:, None])[:, 0]
        return np.rint(places).clip(0, len(column.categories)).astype(np.intp)

    def _of_column(self, name: str) -> Numbers:
        column, values = self.column(name), self.stored(name)
        if not isinstance(grid := typed(column), Ordered):
            return Numbers.exact(category_numbers(column)[self._codes(name)])
        if column.marks:
            values = np.where(np.isin(values, grid.mark_values), np.nan, values)
        return Numbers.exact(values, stored_seconds(column)).counting(rule_seconds(column))

    def _compared(self, comparison: Comparison) -> Truths:
        sign, left, right = comparison.sign, comparison.left, comparison.right
        if sign == "!=":
            return YES - self._compared(Comparison("==", left, right))
        if isinstance(right, str):
            assert isinstance(left, Name)
            return self._with_text(sign, left.name, right)
        if sign == "==" and (pair := self._two_categories(left, right)):
            return self._are_equal(*pair)
        if is_rounded(comparison):
            name, other = (left, right) if isinstance(left, Name) else (right, left)
            assert isinstance(name, Name)
            if (column := self.column(name.name)).ordered:
                rounded = Numbers.exact(self.as_stored(name.name, other), stored_seconds(column))
                return _by_size(sign, self.numbers(name), rounded)
        return _by_size(sign, self.numbers(left), self.numbers(right))

    def _with_text(self, sign: str, name: str, text: str) -> Truths:
        column = self.column(name)
        if isinstance(grid := typed(column), Ordered):
            if sign == "==" and text in column.marks:
                values = self.stored(name)
                return _truths(
                    values == grid.mark_values[column.marks.index(text)], np.isnan(values)
                )
            number = Numbers.exact(np.array([quoted_number(column, text)]))
            return _by_size(sign, self._of_column(name), number)
        if sign != "==":
            return np.array([UNKNOWN])
        equal = np.array([each == text for each in (*column.categories, OTHER)])
        unknown = missing_categories(column) & ~equal
        unknown[-1] = not equal.any()  # `OTHER` may stand for a text that is no category.
        return _truths(equal, unknown)[self._codes(name)]

    def _two_categories(self, left: Amount, right: Amount) -> tuple[str, str] | None:
        if not (isinstance(left, Name) and isinstance(right, Name)):
            return None
        is_ordered = self.column(left.name).ordered or self.column(right.name).ordered
        return None if is_ordered else (left.name, right.name)

    def _as_category_of(self, name: str, other: str) -> Floats:
        """Each of the other column's texts as a place in this one, or NaN."""
        places = {text: place for place, text in enumerate(self.column(name).categories)}
        found = [places.get(text, np.nan) for text in self.column(other).categories]
        return np.append(np.array(found, float), np.nan)[self._codes(other)]

    def _are_equal(self, left: str, right: str) -> Truths:
        unknown = np.zeros(len(self._values), bool)
        for name in (left, right):
            unknown |= missing_categories(self.column(name))[self._codes(name)]
        as_left, as_right = self._as_category_of(left, right), self._as_category_of(right, left)
        unknown |= np.isnan(self.stored(left)) & np.isnan(as_left)
        unknown |= np.isnan(self.stored(right)) & np.isnan(as_right)
        return _truths(self.stored(left) == as_left, unknown)


def _nearest(grid: Ordered, values: Floats) -> Floats:
    known = np.abs(values) < (np.inf if grid.column.digits else 2.0**52)
    inner = np.where(known, values, 0)
    if stored_seconds(grid.column):  # Steps of time are rounded down, and floats may fall short.
        inner = inner.round(5)
    if grid.column.kind != "date" or "f" not in grid.column.format:
        inner = grid.from_steps(grid.to_steps(inner))
    return np.where(known, inner, np.nan)


def _by_size(sign: str, left: Numbers, right: Numbers) -> Truths:
    right = right.counting(left.seconds)
    with np.errstate(all="ignore"):
        difference = left.values - right.values
        difference[np.abs(difference) <= left.error + right.error] = 0
    return _truths(_SIGNS[sign](difference, 0), np.isnan(difference))


def _truths(holds: Mask, unknown: Mask | bool = False) -> Truths:
    return np.where(unknown, UNKNOWN, holds * YES)
