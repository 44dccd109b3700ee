"""Labelled records, and the public facts about them."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core.tables.columns import Table

Json = dict[str, Any]
"""A JSON object."""
DataKind = Literal["images", "tables"]


@dataclass(frozen=True)
class Schema:
    """What a method may know about a dataset without spending any budget."""

    shape: tuple[int, ...]
    """One record's shape: channels, height and width for images, or a table's columns."""
    classes: tuple[str, ...]
    """A table has none: its target is a column like any other."""
    size: int
    """The declared or noised number of records, or of people where they are the unit."""
    table: Table | None = None

    @classmethod
    def of_table(cls, table: Table, size: int) -> "Schema":
        return cls((len(table.columns),), (), size, table)

    @property
    def kind(self) -> DataKind:
        return "tables" if self.table else "images"

    @property
    def features(self) -> int:
        return math.prod(self.shape)

    @property
    def n_classes(self) -> int:
        return len(self.classes)


class Labelled(NamedTuple):
    """Images in [0, 1], shaped (images, channels, height, width), and their class indices."""

    x: NDArray[np.float32]
    y: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Records:
    """Values shaped (records, *schema.shape), and each record's class index.

    Images are float32 in [0, 1]. A table's rows are float64, as `Column` says, and all of class 0.
    """

    x: NDArray[Any]
    y: NDArray[np.int64]
    person: NDArray[np.int64] | None = None
    """Where the unit of privacy is a person: whose each record is. One person's are adjacent."""

    @classmethod
    def of_rows(cls, x: NDArray[np.float64], person: NDArray[np.int64] | None = None) -> "Records":
        return cls(x, np.zeros(len(x), np.int64), person)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Records":
        return Records(
            self.x[rows], self.y[rows], None if self.person is None else self.person[rows]
        )

    def read_only(self) -> Labelled:
        """For a plug-in, which must not change what other jobs go on to read."""
        x, y = self.x.view(), self.y.view()
        x.flags.writeable = y.flags.writeable = False
        return Labelled(x, y)

    def digest(self) -> str:
        """A hash of the content, by which the store recognises an input."""
        return self._digest

    @cached_property
    def _digest(self) -> str:
        content = hashlib.sha256(repr(self.x.shape).encode())
        content.update(np.ascontiguousarray(self.x).data)
        content.update(np.ascontiguousarray(self.y).data)
        if self.person is not None:
            content.update(np.ascontiguousarray(self.person).data)
        return content.hexdigest()
