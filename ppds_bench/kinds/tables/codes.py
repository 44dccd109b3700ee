"""A column's values ↔ the codes that methods count. The column's public facts decide them."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core.arrays import ABSENT, Codes, Floats, Ints
from ppds_bench.kinds.tables.columns import Column, Table

_EXACT = 100
"""A column of at most so many possible numbers has a code for each."""
_EQUAL_CELLS, _CELLS_PER_OCTAVE, _OCTAVES = 64, 8, 7


@dataclass(frozen=True, eq=False)
class ColumnCodes:
    """Code k stands for `widths[k]` steps of the last decimal, from `starts[k]`.

    If the column has a mark for missing, one more code stands for that.
    """

    column: Column
    starts: Ints
    widths: Ints

    @property
    def size(self) -> int:
        return len(self.starts) + bool(self.column.missing)

    @property
    def apart(self) -> NDArray[np.bool_]:
        """The codes that are no part of the column's order: special values, and missing."""
        special = np.isin(self.starts, _steps(self.column, np.array(self.column.special)))
        return np.append(special, True) if self.column.missing else special

    def encode(self, values: Floats) -> Codes:
        column, known = self.column, np.isfinite(values)
        numbers = np.where(known, values, 0)
        if column.ordered:
            special = np.isin(numbers, column.special)
            numbers = np.where(special, numbers, numbers.clip(*column.bounds))
        codes = np.searchsorted(self.starts, _steps(column, numbers), "right") - 1
        return np.where(known, codes, len(self.starts) if column.missing else ABSENT).astype(
            np.int16
        )

    def decode(self, codes: Ints, uniform: Floats) -> Floats:
        """Each code becomes any of its values alike. Where real ones lie within it is unknown."""
        inner = codes.clip(max=len(self.starts) - 1)
        steps = self.starts[inner] + (uniform * self.widths[inner]).astype(np.int64)
        return np.where(codes == inner, steps / 10.0**self.column.decimals, np.nan)


def _steps(column: Column, numbers: Floats) -> Ints:
    return np.rint(numbers * 10.0**column.decimals).astype(np.int64)


@functools.lru_cache(maxsize=1024)
def codes_of(column: Column) -> ColumnCodes:
    if not column.ordered:
        places = np.arange(len(column.categories))
        return ColumnCodes(column, places, np.ones_like(places))
    low, high = _steps(column, np.array(column.bounds)).tolist()
    span, special = high - low + 1, _steps(column, np.array(column.special))
    if span <= _EXACT:
        cuts = np.arange(low, high + 1)
    else:
        cuts = low + -(-np.arange(_EQUAL_CELLS) * span // _EQUAL_CELLS)
        if column.kind != "date" and low <= span / _EQUAL_CELLS and high >= -span / _EQUAL_CELLS:
            cuts = np.concatenate([cuts, _near_zero(span)])
    cuts = np.concatenate([cuts, special + 1])
    starts = np.union1d(cuts[(cuts >= low) & (cuts <= high)], special)
    ends = np.minimum(np.append(starts[1:], high + 1), high + 1)
    return ColumnCodes(column, starts, np.where(np.isin(starts, special), 1, ends - starts))


def _near_zero(span: int) -> Ints:
    """Amounts crowd near zero, so cells there keep their size relative to the value."""
    top = span * _CELLS_PER_OCTAVE / _EQUAL_CELLS
    octave = 1 + np.arange(_CELLS_PER_OCTAVE) / _CELLS_PER_OCTAVE
    cuts = np.ceil(np.outer(top / 2.0 ** np.arange(1, _OCTAVES + 1), octave)).ravel()
    return np.concatenate([cuts, [0], 1 - cuts]).astype(np.int64)


def encoded(table: Table, values: Floats) -> Codes:
    """Rows of values → a row of codes for each column."""
    return np.stack([codes_of(c).encode(values[:, j]) for j, c in enumerate(table.columns)])


def filled(table: Table, values: Floats) -> Floats:
    """The values, with one more category in place of each category column's NaN."""
    more = [np.nan if column.ordered else len(column.categories) for column in table.columns]
    return np.where(np.isnan(values), more, values)
