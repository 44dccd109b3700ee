"""The tree of linked tables, with each one's columns."""

import re
from dataclasses import asdict, dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field

from ppds_bench.core import Json
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.linked.people import Tables
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Analysis, Column, Rule, Table, as_json

_HAS = re.compile(r"""(.+?)\.has\(\s*(.+?)\s*==?\s*(["'])(.*)\3\s*\)""")


@dataclass(frozen=True)
class LinkedTable:
    """One table of the tree. Its key and its link are no columns: samples get new ones."""

    name: str
    columns: tuple[Column, ...]
    parent: int = -1
    key: str | None = None
    link: str | None = None
    order: str | None = None
    series: str | None = None
    """The category column that says what each row is of, such as which test or which event."""
    trace: tuple[str, str] | None = None
    """The columns of the latitude and the longitude."""
    rules: tuple[Rule, ...] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def place(self, name: str | None) -> int | None:
        """That of a column, unless it was left out."""
        return self.names.index(name) if name and name in self.names else None

    def column(self, name: str) -> Column:
        return self.columns[self.names.index(name)]

    @property
    def series_count(self) -> int:
        return typed(self.column(self.series)).size if self.series else 1

    def series_of(self, values: Floats) -> Ints:
        """Each row's series, counted from 0."""
        if (place := self.place(self.series)) is None:
            return np.zeros(len(values), np.int64)
        return typed(self.columns[place]).encode(values[:, place]).clip(0).astype(np.int64)

    def as_json(self) -> Json:
        return asdict(self) | {"columns": [as_json(column) for column in self.columns]}


class Has(NamedTuple):
    """An analysis's term such as `events.has(event="stroke")`."""

    table: str
    column: str
    value: str

    @classmethod
    def parsed(cls, term: str) -> Self | None:
        found = _HAS.fullmatch(term)
        return cls(found[1], found[2], found[4]) if found else None


class Flag(NamedTuple):
    """A 0 or 1 for each person: whether they have a row of one series of a child of the root."""

    column: Column
    table: int
    series: int


@dataclass(frozen=True)
class Tree:
    tables: Annotated[tuple[LinkedTable, ...], Field(min_length=2)]
    """A parent comes before its children."""
    target: tuple[int, str] | None = None
    """A table's place, and one of its columns."""
    analyses: tuple[Analysis, ...] = ()
    header: tuple[str, ...] = ()
    """The columns of one long file, in its order. It is empty where each table has a file."""

    @property
    def parents(self) -> list[int]:
        return [table.parent for table in self.tables]

    def children(self, table: int) -> list[int]:
        return [index for index, parent in enumerate(self.parents) if parent == table]

    @property
    def flags(self) -> list[Flag]:
        """Those that the analyses name, as far as their series are known."""
        flags = []
        for name in dict.fromkeys(name for each in self.analyses for name in each.columns):
            for index in self.children(0):
                table, has = self.tables[index], Has.parsed(name)
                if has and (has.table, has.column) == (table.name, table.series):
                    categories = table.column(has.column).categories
                    if has.value in categories:
                        column = Column(name, "integer", bounds=(0, 1))
                        flags.append(Flag(column, index, categories.index(has.value)))
        return flags

    @property
    def analysis_table(self) -> Table:
        """The root's columns and then the flags, which is all that an analysis may use."""
        columns = (*self.tables[0].columns, *(flag.column for flag in self.flags))
        return Table(columns, analyses=self.analyses)

    def analysis_values(self, tables: Tables) -> Floats:
        flags = [self.series_counts(tables, flag.table)[:, flag.series] > 0 for flag in self.flags]
        return np.column_stack([tables.rows[0].values, *flags])

    def series_counts(self, tables: Tables, index: int) -> Ints:
        """For each row of its parent, how many rows of each series this table has."""
        table, (values, parent) = self.tables[index], tables.rows[index]
        cells = parent * table.series_count + table.series_of(values)
        size = len(tables.rows[table.parent].values) * table.series_count
        return np.bincount(cells, minlength=size).reshape(-1, table.series_count)

    def as_json(self) -> Json:
        return asdict(self) | {"tables": [table.as_json() for table in self.tables]}
