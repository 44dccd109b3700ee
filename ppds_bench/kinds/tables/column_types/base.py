"""What every type of column does."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ppds_bench.core.arrays import Codes, Floats, Ints
from ppds_bench.kinds.tables.columns import Column, ColumnSpec
from ppds_bench.kinds.tables.text import Cells


class ColumnType(ABC):
    """Converts between a column's texts, its values, and the codes that methods count.

    The column's public facts decide all three, and each cell is converted alone.
    """

    name: ClassVar[str]
    """Its `kind` in a schema file."""
    fields: ClassVar[tuple[str, ...]]
    """The fields of `ColumnSpec` that a schema file may give it."""

    def __init__(self, column: Column) -> None:
        self.column = column

    @classmethod
    @abstractmethod
    def is_complete(cls, spec: ColumnSpec) -> bool:
        """Whether nothing is left to learn."""

    @classmethod
    @abstractmethod
    def column_of(cls, spec: ColumnSpec) -> Column: ...

    @abstractmethod
    def declared(self) -> ColumnSpec:
        """The complete declaration that gives this column."""

    @classmethod
    @abstractmethod
    def check(cls, spec: ColumnSpec) -> None:
        """Raise a `ValueError` that says what is wrong with the declaration, if anything is."""

    @abstractmethod
    def read(self, cells: Cells) -> Floats:
        """Each distinct text's value."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of codes. If the column may be missing, the last one stands for that."""

    @property
    @abstractmethod
    def apart(self) -> NDArray[np.bool_]:
        """The codes that are no part of the column's order, such as that for missing."""

    @abstractmethod
    def encode(self, values: Floats) -> Codes: ...

    @abstractmethod
    def decode(self, codes: Ints, uniform: Floats) -> Floats:
        """A value of each code. `uniform` has a draw from [0, 1) for each."""

    @abstractmethod
    def allows(self, values: Floats) -> NDArray[np.bool_]:
        """Which of the values, each on one of the column's steps, a sample may hold."""

    @abstractmethod
    def texts(self, values: Floats) -> pa.Array:
        """The values as the input spells them."""

    @abstractmethod
    def arrow(self, values: Floats) -> pa.Array:
        """The values in a fitting Arrow type."""

    @abstractmethod
    def description(self) -> str:
        """All that an export shows of the column, in Markdown."""

    def text(self, value: float) -> str:
        text: str = self.texts(np.array([value], float))[0].as_py()
        return text
