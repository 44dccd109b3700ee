"""Columns of categories: texts from a list, in no order."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ppds_bench.core.arrays import ABSENT, Codes, Floats, Ints
from ppds_bench.core.escape import code_span, csv_text
from ppds_bench.kinds.tables.column_types.base import ColumnType
from ppds_bench.kinds.tables.columns import OTHER, Column, ColumnSpec
from ppds_bench.kinds.tables.text import Cells


class Category(ColumnType):
    name = "category"
    fields = ("categories", "other", "labels")

    @classmethod
    def is_complete(cls, spec: ColumnSpec) -> bool:
        return spec.categories is not None

    @classmethod
    def column_of(cls, spec: ColumnSpec) -> Column:
        return Column(
            spec.name,
            cls.name,
            spec.categories or (),
            missing=(OTHER,) if spec.other else (),
            predicts=spec.predicts,
            labels=spec.labels or (),
        )

    def declared(self) -> ColumnSpec:
        column = self.column
        return ColumnSpec(
            column.name,
            self.name,
            column.categories,
            bool(column.missing),
            predicts=column.predicts,
            labels=column.labels or None,
        )

    @classmethod
    def check(cls, spec: ColumnSpec) -> None:
        listed = list(spec.categories or ())
        if spec.other:
            listed.append(OTHER)
        if len(set(listed)) < len(listed):
            raise ValueError("a category is listed twice")

    def read(self, cells: Cells) -> Floats:
        """A category may have the apostrophe that guards it in a CSV file."""
        names = self.column.categories
        places = cells.places_in([*names, *map(csv_text, names)])
        return np.where(places < 0, np.nan, places % len(names))

    @property
    def size(self) -> int:
        return len(self.column.categories) + bool(self.column.missing)

    @property
    def apart(self) -> NDArray[np.bool_]:
        return np.arange(self.size) >= len(self.column.categories)

    def encode(self, values: Floats) -> Codes:
        count = len(self.column.categories)
        other = count if self.column.missing else ABSENT
        places = np.rint(values).clip(ABSENT, count - 1)
        return np.where(np.isfinite(values), places, other).astype(np.int16)

    def decode(self, codes: Ints, uniform: Floats) -> Floats:
        return np.where(codes < len(self.column.categories), codes, np.nan)

    def allows(self, values: Floats) -> NDArray[np.bool_]:
        return ~np.isnan(values) | bool(self.column.missing)

    def texts(self, values: Floats) -> pa.Array:
        column = self.column
        names = pa.array([*column.categories, *(column.missing or [""])], pa.string())
        return names.take(np.nan_to_num(values, nan=len(column.categories)).astype(np.int32))

    def arrow(self, values: Floats) -> pa.Array:
        return self.texts(values)

    def description(self) -> str:
        names = ", ".join(code_span(name) if name else "empty" for name in self.column.categories)
        return f"{names}, and {code_span(OTHER)} for all the rest" if self.column.missing else names
