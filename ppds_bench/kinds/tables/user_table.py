"""A user's table as units of privacy."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ppds_bench.core import Records, UsageError
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.facts import Facts, ReadOptions
from ppds_bench.data import sheets
from ppds_bench.data.sheets import find_column
from ppds_bench.data.user_data import IDENTITY, Rows, Units, UserData, Words, hashed
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.kinds.tables.text import Cells, RawTable


class Training(NamedTuple):
    """The training rows of a table, or of one of its parts."""

    rows: Rows
    person: Ints | None
    voters: Rows
    """One row of each unit."""
    lots: Floats
    """A number in [0, 1) for each voter, which its unit's hash alone decides."""


class TableUnits(Units):
    """The training rows or the test rows of a user's table.

    Equal rows may be of different people, so each stays. Its number among its copies joins its
    hash, and one more copy then moves no other.
    """

    def __init__(self, text: RawTable, unit: str | None, content: Words | None = None) -> None:
        """`content` has the rows' hashes, if they are known already."""
        self.text, self.column_names = text, tuple(text.columns)
        self.unit = unit and find_column(text.columns, unit, text.source, "data.unit")
        content = hashes_of_rows(text, earlier_copies(text)) if content is None else content
        people = hashes_of_people(text, self.unit) if self.unit else None
        super().__init__(content, people, content[:, :0], distinct=False)

    @property
    def row_count(self) -> int:
        return len(self.text)

    @property
    def scale(self) -> float:
        """How many of the table's rows each of these stands for."""
        return self.row_count / max(len(self.text), 1)

    def records(self, rows: Rows, facts: Facts) -> Records:
        person = self.units(rows) if self.has_people else None
        return Records(values_of(self.text, table_of(facts.schema), rows), person=person)

    def training(self, rows: Rows) -> Training:
        voters = self.one_per_unit(rows)
        person = self.units(rows) if self.has_people else None
        lots = self.uniform_draws(IDENTITY, voters)  # No split draws from this word.
        return Training(rows, person, voters, lots)

    def texts(self) -> Iterable[RawTable]:
        """The whole table, part by part."""
        return [self.text]

    def trainings(
        self, data: "UserTable", options: ReadOptions, fraction: float
    ) -> Iterable[Training]:
        """The training rows of each of the `texts`."""
        return [self.training(data.divide(options, fraction).train)]

    def _form(self) -> object:
        return list(self.text.columns)


def values_of(text: RawTable, table: Table, rows: Rows | slice = slice(None)) -> Floats:
    """These rows of the text, as values of the table's columns."""
    columns = []
    for column in table.columns:
        cells = text.columns[find_column(text.columns, column.name, text.source)]
        columns.append(typed(column).read(cells)[cells.index[rows]])
    return np.stack(columns, axis=1)


def hashes_of_rows(text: RawTable, earlier: Ints) -> Words:
    """The hash of each row's cells and of `earlier`, its number among its copies."""
    content = np.zeros((len(text), 4), np.uint64)
    for name, cells in text.columns.items():
        content += cells.hashes(name).take(cells.index, 0)
    return content + hashed(map(str, range(earlier.max() + 1))).take(earlier, 0)


def earlier_copies(text: RawTable) -> Ints:
    """Each row's number among those with the same text. 1.0 and 1.00 may be two categories."""
    keys, count = np.zeros(len(text), np.int64), 1
    for cells in text.columns.values():
        if count * len(cells.distinct) >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            if (count := len(distinct)) == len(text):
                break
        keys = keys * len(cells.distinct) + cells.index
        count *= len(cells.distinct)
    order, places = keys.argsort(), np.arange(len(text))
    is_first = np.diff(keys[order], prepend=-1) != 0
    earlier = np.empty(len(text), np.int64)
    earlier[order] = places - np.maximum.accumulate(places * is_first)
    return earlier


def hashes_of_people(text: RawTable, unit: str, rows_above: int = 0) -> Words:
    """The hash of each row's person, or an error if an id is missing or ambiguous."""
    ids = text.columns[unit]
    if (lacking := np.array([*map(sheets.is_missing, ids.texts)], bool)[ids.index]).any():
        raise UsageError(
            f"{text.source}, row {rows_above + lacking.argmax() + 1} below the header: the person "
            f"is missing in {unit!r}. Give an id, or remove the row."
        )
    require_one_spelling(ids, text.source)
    return ids.hashes("").take(ids.index, 0)


def require_one_spelling(ids: Cells, source: str) -> None:
    order = ids.numbers.values.argsort(kind="stable")
    numbers = ids.numbers.values[order]
    if len(equal := np.flatnonzero(numbers[1:] == numbers[:-1])):
        first, second = (ids.texts[place] for place in order[equal[0] : equal[0] + 2])
        raise UsageError(
            f"{source}: the ids {first} and {second} may be one person or two. "
            "Write them alike, or put a letter before every id."
        )


UserTable = UserData[TableUnits]
