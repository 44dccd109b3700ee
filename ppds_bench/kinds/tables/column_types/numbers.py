"""Columns of integers and of real numbers."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables import bounds
from ppds_bench.kinds.tables.column_queries import DETAIL, ColumnQueries
from ppds_bench.kinds.tables.column_types.ordered import EQUAL_CELLS, SHARED_FIELDS, Ordered
from ppds_bench.kinds.tables.columns import LARGEST, MAX_DECIMALS, MAX_DIGITS, Column, ColumnSpec
from ppds_bench.kinds.tables.spelling import numbers
from ppds_bench.kinds.tables.text import Cells

_CELLS_PER_OCTAVE, _OCTAVES, _LOG_CELLS = 8, 7, 80
_EXPONENTS = 290
"""Reals with significant digits lie between 10 to the minus and the plus this, or are 0."""
_WIDE, _LEAST_STEPS_FOR_LOG = 16, 1000
"""A column is binned by logarithms if its upper bound is so many times its median, and steps."""
_STRAY = 0.01


class Integer(Ordered):
    name, noun = "integer", "whole numbers"
    fields: ClassVar[tuple[str, ...]] = (*SHARED_FIELDS, "log_from", "labels")

    def parse(self, cells: Cells) -> Floats:
        """A censored value that is none of the column's marks counts as its limit."""
        values = cells.numbers.values_or_limits
        return values if self.column.digits else np.where(np.abs(values) < LARGEST, values, np.nan)

    def to_steps(self, values: Floats) -> Floats:
        return np.rint(values * 10.0**self.column.decimals)

    def from_steps(self, steps: Floats) -> Floats:
        return steps / 10.0**self.column.decimals

    def _cuts(self, low: int, high: int) -> Ints:
        if self.column.log_from:
            return np.append(low, self._growing_cuts())
        cuts, span = super()._cuts(low, high), high - low + 1
        if low <= span / EQUAL_CELLS and high >= -span / EQUAL_CELLS:
            return np.concatenate([cuts, _near_zero(span)])
        return cuts

    def _growing_cuts(self) -> Ints:
        """Cuts at equal ratios, on each side of zero that has values."""
        (low, high), cuts = self.column.bounds, [np.zeros(1)]
        for sign, nearest, farthest in ((1, low, high), (-1, -high, -low)):
            start = max(nearest, self.column.log_from)
            if farthest > start:
                cuts.append(sign * np.geomspace(start, farthest, _LOG_CELLS, endpoint=False))
        return self.to_steps(np.concatenate(cuts)).astype(np.int64)

    def _spelt(self, values: Floats) -> pa.Array:
        return numbers.with_decimals(self.to_steps(values).astype(np.int64), self.column.decimals)

    def _as_arrow(self, values: Floats, absent: NDArray[np.bool_]) -> pa.Array:
        return pa.array(values.astype(np.int64), mask=absent)

    def _details(self) -> list[str]:
        start = self.column.log_from
        return [f"in bins that grow from {start:.6g}"] if start else []

    @classmethod
    def read_field(cls, text: str) -> float:
        number = _number(text)
        if abs(number) < LARGEST and number.is_integer():
            return number
        raise ValueError(f"{text!r} is not an integer of up to 15 digits")

    @classmethod
    def spelt_field(cls, number: float) -> object:
        return int(number) if number == int(number) and abs(number) < LARGEST else number

    @classmethod
    def column_of(cls, spec: ColumnSpec) -> Column:
        return replace(super().column_of(spec), log_from=spec.log_from or 0.0)

    def declared(self) -> ColumnSpec:
        return replace(super().declared(), log_from=self.column.log_from or None)

    def search_edges(self) -> Floats:
        return bounds.octaves(self.column.decimals)

    def learn_scale(self, spec: ColumnSpec, edges: Floats, counts: Floats) -> ColumnSpec:
        """Values that span many powers of two get growing bins, and a long tail gets room."""
        assert spec.bounds
        low, high = spec.bounds
        held = np.flatnonzero((edges[:-1] > 0) & (edges[:-1] <= high) & (counts > bounds.BESIDE))
        if not len(held) or self.to_steps(np.array(high)) < _LEAST_STEPS_FOR_LOG:
            return spec
        median = edges[held[np.searchsorted(counts[held].cumsum(), counts[held].sum() / 2)]]
        if high < _WIDE * median or -low > high / _WIDE:
            return spec
        if octaves := bounds.tail_octaves(counts[held[0] : held[-1] + 1]):
            high = max(high, min(edges[held[-1] + 1] * 2**octaves, LARGEST - 1))
        return replace(spec, bounds=(low, high), log_from=spec.log_from or float(edges[held[0]]))


class Real(Integer):
    """It has fixed decimals, or else significant digits."""

    name, noun = "real", "numbers"
    fields = (*Integer.fields, "decimals", "digits")

    @property
    def _least_exponent(self) -> int:
        """Below this power of ten, steps stop getting finer."""
        log_from = self.column.log_from
        return math.floor(math.log10(log_from)) if log_from else -_EXPONENTS

    def to_steps(self, values: Floats) -> Floats:
        if not self.column.digits:
            return super().to_steps(values)
        least, first = self._least_exponent, 10.0 ** (self.column.digits - 1)
        exponents = np.floor(np.log10(np.maximum(np.abs(values), 10.0**least))).clip(least)
        mantissas = np.rint(np.abs(values) / 10.0**exponents * first)
        return np.sign(values) * ((exponents - least) * 9 * first + mantissas)

    def from_steps(self, steps: Floats) -> Floats:
        if not self.column.digits:
            return super().from_steps(steps)
        first = 10.0 ** (self.column.digits - 1)
        decades = ((np.abs(steps) - first) // (9 * first)).clip(0)
        mantissas = np.abs(steps) - decades * 9 * first
        values = np.sign(steps) * mantissas / first * 10.0 ** (decades + self._least_exponent)
        # Only the text's own float equals a cell that is read.
        return np.array(self._spelt(values.ravel()).cast(pa.float64())).reshape(values.shape)

    def _spelt(self, values: Floats) -> pa.Array:
        if not (digits := self.column.digits):
            return super()._spelt(values)
        distinct, index = np.unique(values, return_inverse=True)
        texts = [f"{value + 0.0:.{digits}g}" for value in distinct.tolist()]
        return pa.array(texts, pa.string()).take(index)

    def _as_arrow(self, values: Floats, absent: NDArray[np.bool_]) -> pa.Array:
        return pa.array(values, mask=absent)

    @classmethod
    def read_field(cls, text: str) -> float:
        if abs(number := _number(text)) <= 10.0**_EXPONENTS:
            return number
        raise ValueError(f"{text!r} is not a number")

    @classmethod
    def is_complete(cls, spec: ColumnSpec) -> bool:
        return super().is_complete(spec) and bool(spec.digits or spec.decimals is not None)

    @classmethod
    def check(cls, spec: ColumnSpec) -> None:
        super().check(spec)
        if spec.digits and spec.decimals is not None:
            raise ValueError("it takes decimals or digits, not both")
        if _largest(spec) >= LARGEST and not spec.digits:
            raise ValueError("a number of over 15 digits needs digits, in place of decimals")

    @classmethod
    def column_of(cls, spec: ColumnSpec) -> Column:
        decimals, largest = spec.decimals or 0, _largest(spec)
        while decimals and largest * 10**decimals >= LARGEST:
            decimals -= 1
        column = super().column_of(replace(spec, decimals=decimals))
        if not spec.digits:
            return replace(column, decimals=decimals)
        least = min((abs(end) for end in column.bounds if end), default=0.0)
        if column.bounds[0] <= 0 <= column.bounds[1]:
            least /= 1000
        log_from = spec.log_from or (0.0 if spec.values else max(least, 10.0**-_EXPONENTS))
        return replace(column, digits=spec.digits, log_from=log_from)

    @classmethod
    def _value_of(cls, number: float, unit: int, spec: ColumnSpec) -> float:
        if spec.digits:
            return float(f"{number:.{spec.digits}g}")
        return float(round(number, spec.decimals or 0))

    def declared(self) -> ColumnSpec:
        if self.column.digits:
            return replace(super().declared(), digits=self.column.digits)
        return replace(super().declared(), decimals=self.column.decimals)

    @classmethod
    def learn_spelling(cls, spec: ColumnSpec, queries: ColumnQueries) -> ColumnSpec:
        if spec.digits or spec.decimals is not None:
            return spec
        counts = queries.tally(lambda cells: cells.numbers.decimals - 1, MAX_DECIMALS, DETAIL)
        return replace(spec, decimals=_most_needed(counts))

    @classmethod
    def learn_digits(cls, spec: ColumnSpec, queries: ColumnQueries) -> ColumnSpec:
        """In place of `learn_spelling`, for values that fixed decimals cannot show."""

        def places(cells: Cells) -> Ints:
            return np.minimum(cells.numbers.digits, MAX_DIGITS) - 1

        return replace(spec, digits=_most_needed(queries.tally(places, MAX_DIGITS, DETAIL)))

    def search_edges(self) -> Floats:
        if not self.column.digits:
            return super().search_edges()
        powers = 10.0 ** np.arange(-_EXPONENTS, _EXPONENTS + 1)
        return np.concatenate([-powers[::-1], [0], powers])

    def learn_scale(self, spec: ColumnSpec, edges: Floats, counts: Floats) -> ColumnSpec:
        if not self.column.digits:
            return super().learn_scale(spec, edges, counts)
        magnitudes = np.minimum(np.abs(edges[:-1]), np.abs(edges[1:]))
        shown = magnitudes[(counts > bounds.PASSES) & (magnitudes > 0)]
        if spec.log_from or not len(shown):
            return spec
        return replace(spec, log_from=float(f"{shown.min() / 10:.1g}"))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _largest(spec: ColumnSpec) -> float:
    declared = (*(spec.bounds or ()), *(spec.special or ()), *(spec.values or ()))
    return max(map(abs, declared), default=0.0)


def _most_needed(counts: Floats) -> int:
    """The last cell that is more than noise or a stray, counted from 1."""
    shown = np.flatnonzero(counts > max(4, _STRAY * counts.max()))
    return 1 + int(shown[-1] if len(shown) else counts.argmax())


def _near_zero(span: int) -> Ints:
    """Amounts crowd near zero, so cells there keep their size relative to the value."""
    top = span * _CELLS_PER_OCTAVE / EQUAL_CELLS
    octave = 1 + np.arange(_CELLS_PER_OCTAVE) / _CELLS_PER_OCTAVE
    cuts = np.ceil(np.outer(top / 2.0 ** np.arange(1, _OCTAVES + 1), octave)).ravel()
    return np.concatenate([cuts, [0], 1 - cuts]).astype(np.int64)
