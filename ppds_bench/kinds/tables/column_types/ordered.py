"""What the types of numbers, dates and times share: bounds, special values and bins."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ppds_bench.core.arrays import ABSENT, Codes, Floats, Ints
from ppds_bench.core.escape import code_span
from ppds_bench.kinds.tables.column_queries import ColumnQueries
from ppds_bench.kinds.tables.column_types.base import ColumnType
from ppds_bench.kinds.tables.columns import Column, ColumnSpec
from ppds_bench.kinds.tables.text import Cells

_EXACT = 100
"""A column of at most so many possible values has a code for each."""
EQUAL_CELLS = 64
SHARED_FIELDS = ("bounds", "values", "special", "marks", "missing")


class Ordered(ColumnType):
    """The possible values are numbered by consecutive whole numbers, their *steps*.

    A code stands for a run of steps. After those come a code for each mark, and one for missing.
    """

    noun: ClassVar[str]
    """What its values are called, in the plural."""
    trimmed: ClassVar[float] = 1.5
    """The deviations of noise that the rows near a learnt bound must pass. Tails are thin."""

    @abstractmethod
    def parse(self, cells: Cells) -> Floats:
        """Each distinct text's value, or NaN, whatever the column's marks."""

    @abstractmethod
    def to_steps(self, values: Floats) -> Floats: ...

    @abstractmethod
    def from_steps(self, steps: Floats) -> Floats: ...

    @abstractmethod
    def _spelt(self, values: Floats) -> pa.Array:
        """The texts of values that are neither missing nor marks."""

    @abstractmethod
    def _as_arrow(self, values: Floats, absent: NDArray[np.bool_]) -> pa.Array: ...

    @classmethod
    @abstractmethod
    def read_field(cls, text: str) -> float:
        """The number for a value in a schema file, or a `ValueError` that says what is wanted."""

    @classmethod
    @abstractmethod
    def spelt_field(cls, number: float) -> object: ...

    @classmethod
    def unit(cls, spec: ColumnSpec) -> int:
        """What a value of 1 counts in the declaration."""
        return 1

    @classmethod
    def learn_spelling(cls, spec: ColumnSpec, queries: ColumnQueries) -> ColumnSpec:
        """The declaration, with all that is needed to read and to write a value."""
        return spec

    @abstractmethod
    def search_edges(self) -> Floats:
        """The values at the edges of the public grid on which the bounds are first sought."""

    def learn_scale(self, spec: ColumnSpec, edges: Floats, counts: Floats) -> ColumnSpec:
        """The declaration with learnt bounds, adapted to the noised counts between those edges."""
        return spec

    def learn_pattern(self, spec: ColumnSpec, queries: ColumnQueries) -> ColumnSpec:
        """The declaration, with any facts that say where values lie within a code."""
        return spec

    @classmethod
    def is_complete(cls, spec: ColumnSpec) -> bool:
        has_range = spec.values or None not in (spec.bounds, spec.special)
        return bool(has_range) and spec.missing is not None

    @classmethod
    def check(cls, spec: ColumnSpec) -> None:
        if spec.bounds and spec.bounds[0] > spec.bounds[1]:
            raise ValueError("its bounds must give the least value first")
        if spec.values and (spec.bounds or spec.special):
            raise ValueError("it lists its values, so it takes neither bounds nor special ones")
        texts = [*(spec.marks or ()), *dict.fromkeys(spec.missing or ())]
        if len(set(texts)) < len(texts):
            raise ValueError("a mark is listed twice")

    @classmethod
    def column_of(cls, spec: ColumnSpec) -> Column:
        """Without bounds, the column can only read texts."""
        unit = cls.unit(spec)

        def converted(numbers: tuple[float, ...] | None) -> tuple[float, ...]:
            return tuple(sorted({cls._value_of(number, unit, spec) for number in numbers or ()}))

        values = converted(spec.values)
        ends = values or converted(spec.bounds) or (0.0,)
        return Column(
            spec.name,
            cls.name,
            bounds=(ends[0], ends[-1]),
            special=converted(spec.special),
            missing=spec.missing or (),
            format=spec.format or "",
            predicts=spec.predicts,
            marks=spec.marks or (),
            values=values,
            labels=spec.labels or (),
        )

    @classmethod
    def _value_of(cls, number: float, unit: int, spec: ColumnSpec) -> float:
        """A declared number as a value that the column can hold."""
        return float(number // unit if unit > 1 else round(number, 0))

    def declared(self) -> ColumnSpec:
        column = self.column
        spec = ColumnSpec(
            column.name,
            self.name,
            missing=column.missing,
            format=column.format or None,
            predicts=column.predicts,
            marks=column.marks or None,
            labels=column.labels or None,
        )
        unit = self.unit(spec)
        if column.values:
            return replace(spec, values=tuple(value * unit for value in column.values))
        low, high = column.bounds
        special = tuple(value * unit for value in column.special)
        return replace(spec, bounds=(low * unit, high * unit), special=special)

    @cached_property
    def mark_values(self) -> Floats:
        """A value for each mark, which no cell has: just beside its limit, or the lower bound."""
        marks = self.column.marks
        limits = Cells.of(marks).numbers.limits
        near = np.where(np.isnan(limits), self.column.bounds[0], limits)
        sides = np.array([1 if mark.startswith((">", "≥")) else -1 for mark in marks])
        return near + sides * np.arange(1, len(marks) + 1) * np.spacing(np.abs(near))

    def _places_of_marks(self, values: Floats) -> Ints:
        places = np.full(len(values), -1)
        for place, value in enumerate(self.mark_values):
            places[values == value] = place
        return places

    def read(self, cells: Cells) -> Floats:
        column, values = self.column, self.parse(cells)
        if column.marks:
            places = cells.places_in(column.marks)
            values = np.where(places < 0, values, self.mark_values[places])
        if not column.missing:
            return values
        is_missing = cells.places_in(column.missing) >= 0
        if not np.isnan(numbers := Cells.of(column.missing).numbers.values).all():
            is_missing |= np.isin(cells.numbers.values, numbers)
        return np.where(is_missing, np.nan, values)

    def _steps(self, values: tuple[float, ...]) -> Ints:
        return self.to_steps(np.array(values, float)).astype(np.int64)

    @cached_property
    def _grid(self) -> tuple[Ints, Ints]:
        """Each code's first step, and its number of steps."""
        if self.column.values:
            starts = np.unique(self._steps(self.column.values))
            return starts, np.ones_like(starts)
        low, high = self._steps(self.column.bounds).tolist()
        special = self._steps(self.column.special)
        cuts = np.arange(low, high + 1) if high - low < _EXACT else self._cuts(low, high)
        cuts = np.concatenate([cuts, special + 1])
        starts = np.union1d(cuts[(cuts >= low) & (cuts <= high)], special)
        ends = np.minimum(np.append(starts[1:], high + 1), high + 1)
        return starts, np.where(np.isin(starts, special), 1, ends - starts)

    def _cuts(self, low: int, high: int) -> Ints:
        """The first steps of the codes, where there are too many steps for a code each."""
        return low + -(-np.arange(EQUAL_CELLS) * (high - low + 1) // EQUAL_CELLS)

    @property
    def edges(self) -> tuple[Floats, Floats]:
        """The first value of each code that is no mark, and the first value after that code."""
        starts, widths = self._grid
        return self.from_steps(starts.astype(float)), self.from_steps((starts + widths) * 1.0)

    @property
    def size(self) -> int:
        return len(self._grid[0]) + len(self.column.marks) + bool(self.column.missing)

    @property
    def apart(self) -> NDArray[np.bool_]:
        special = np.isin(self._grid[0], self._steps(self.column.special))
        return np.append(special, np.ones(self.size - len(special), bool))

    def encode(self, values: Floats) -> Codes:
        column, starts, known = self.column, self._grid[0], np.isfinite(values)
        numbers = np.where(known, values, 0)
        numbers = np.where(np.isin(numbers, column.special), numbers, numbers.clip(*column.bounds))
        if column.values:
            codes = np.searchsorted((starts[:-1] + starts[1:]) / 2, self.to_steps(numbers))
        else:
            codes = np.searchsorted(starts, self.to_steps(numbers).astype(np.int64), "right") - 1
        if column.marks:
            marks = self._places_of_marks(values)
            codes = np.where(marks < 0, codes, len(starts) + marks)
        return np.where(known, codes, self.size - 1 if column.missing else ABSENT).astype(np.int16)

    def decode(self, codes: Ints, uniform: Floats) -> Floats:
        starts, widths = self._grid
        inner = codes.clip(max=len(starts) - 1)
        beyond = np.append(self.mark_values, np.nan)[(codes - len(starts)).clip(0)]
        return np.where(codes == inner, self._drawn(starts[inner], widths[inner], uniform), beyond)

    def _drawn(self, starts: Ints, widths: Ints, uniform: Floats) -> Floats:
        """Any of each code's values alike. Where real ones lie within it is unknown."""
        return self.from_steps((starts + (uniform * widths).astype(np.int64)).astype(float))

    def allows(self, values: Floats) -> NDArray[np.bool_]:
        column = self.column
        listed = np.isin(values, [*column.special, *column.values, *self.mark_values])
        allowed = listed if column.values else listed | self._in_range(values)
        return np.where(np.isnan(values), bool(column.missing), allowed)

    def _in_range(self, values: Floats) -> NDArray[np.bool_]:
        low, high = self.column.bounds
        return (low <= values) & (values <= high)

    def texts(self, values: Floats) -> pa.Array:
        column = self.column
        places = np.where(np.isnan(values), len(column.marks), self._places_of_marks(values))
        spelt = self._spelt(np.where(places < 0, values, column.bounds[0]))
        if (places < 0).all():
            return spelt
        words = pa.array([*column.marks, *(column.missing or [""])]).take(places.clip(0))
        return compute.if_else(pa.array(places < 0), spelt, words)

    def arrow(self, values: Floats) -> pa.Array:
        """A missing value is null. A column with marks is text."""
        absent = np.isnan(values)
        if self.column.marks:
            return compute.if_else(pa.array(absent), None, self.texts(values))
        return self._as_arrow(np.where(absent, 0, values), absent)

    def description(self) -> str:
        column = self.column
        low, high = map(self.text, column.bounds)
        parts = [f"{self.noun} from {low} to {high}", *self._details()]
        if column.values:
            parts[0] = f"only the {self.noun} {', '.join(map(self.text, column.values))}"
        if column.special:
            parts.append(f"with the frequent values {', '.join(map(self.text, column.special))}")
        if column.marks:
            parts.append(f"with the marks {', '.join(map(code_span, column.marks))}")
        if column.missing:
            texts = " or ".join(code_span(text) if text else "empty" for text in column.missing)
            parts.append(f"{texts} where missing")
        return "; ".join(parts)

    def _details(self) -> list[str]:
        """The type's own facts, in words."""
        return []
