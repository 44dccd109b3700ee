"""A table as the text of its cells, and that text as the values of known columns."""

import functools
import hashlib
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core.arrays import Floats
from ppds_bench.core.escape import csv_text
from ppds_bench.data.sheets import find_column
from ppds_bench.kinds.tables import cells
from ppds_bench.kinds.tables.columns import Column, Table


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. Row i holds `texts[index[i]]`."""

    texts: list[str]
    index: NDArray[np.int32]
    decimal: cells.Decimal = "point"

    @functools.cached_property
    def plain(self) -> list[str]:
        return [cells.normalise_number(text, self.decimal) for text in self.texts]

    @functools.cached_property
    def numbers(self) -> Floats:
        """Each text's value and decimals, or two NaNs."""
        pairs = [cells.number(text) or (math.nan, math.nan) for text in self.plain]
        return np.array(pairs, float).reshape(-1, 2)

    def values(self, column: Column) -> Floats:
        """Each text's value in this column."""
        if not column.ordered:
            spelt = {csv_text(name): place for place, name in enumerate(column.categories)}
            places = spelt | {name: place for place, name in enumerate(column.categories)}
            return np.array([places.get(text, math.nan) for text in self.texts], float)
        values = self._dates(column.format) if column.kind == "date" else self.numbers[:, 0]
        marks = [cells.number(mark) for mark in column.missing]
        marked = np.isin(self.numbers[:, 0], [mark[0] for mark in marks if mark])
        marked |= np.array([text in column.missing for text in self.texts], bool)
        return np.where(marked, math.nan, values)

    @functools.cached_property
    def _by_format(self) -> dict[str, Floats]:
        return {}

    def _dates(self, form: str) -> Floats:
        if form not in self._by_format:
            self._by_format[form] = np.array(
                [cells.date_number(t, form) for t in self.texts], float
            )
        return self._by_format[form]

    def hashes(self, salt: str) -> NDArray[np.uint64]:
        """Four words for each row. The ways to write one number hash alike."""
        numbers = self.numbers[:, 0].tolist()
        pairs = zip(self.texts, numbers, strict=True)
        texts = (text if math.isnan(number) else repr(number) for text, number in pairs)
        joined = b"".join(hashlib.sha256(f"{salt}\0{text}".encode()).digest() for text in texts)
        return np.frombuffer(joined, ">u8").reshape(-1, 4).astype(np.uint64)[self.index]


@dataclass(frozen=True, eq=False)
class RawTable:
    source: str
    """The file, for messages."""
    columns: dict[str, Cells]
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).index)

    def values(self, table: Table, rows: NDArray[np.intp] | slice = slice(None)) -> Floats:
        found = [
            self.columns[find_column(self.columns, c.name, self.source)] for c in table.columns
        ]
        pairs = zip(found, table.columns, strict=True)
        return np.stack([held.values(column)[held.index[rows]] for held, column in pairs], axis=1)
