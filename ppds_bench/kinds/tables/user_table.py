"""A user's table as units of privacy."""

import math

import numpy as np

from ppds_bench.core import Records, UsageError
from ppds_bench.core.facts import Facts
from ppds_bench.data import sheets
from ppds_bench.data.sheets import find_column
from ppds_bench.data.user_data import Rows, Units, UserData, hashed, starts_of_groups
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.kinds.tables.text import Cells, RawTable


class TableUnits(Units):
    """The training rows or the test rows of a user's table.

    Equal rows may be of different people, so each stays. Its number among its copies joins its
    hash, and one more copy then moves no other.
    """

    def __init__(self, text: RawTable, unit: str | None) -> None:
        self.text, self.column_names = text, tuple(text.columns)
        self.unit = unit and find_column(text.columns, unit, text.source, "data.unit")
        content = np.zeros((len(text), 4), np.uint64)
        for name, cells in text.columns.items():
            content += cells.hashes(name)
        # Copies are equal in their text: 1.0 and 1.00 hash alike, but may be two categories.
        texts = np.stack([cells.index for cells in text.columns.values()], 1)
        order, places = np.lexsort(texts.T), np.arange(len(text))
        earlier = places - np.maximum.accumulate(places * starts_of_groups(texts[order]))
        content[order] += hashed(map(str, range(earlier.max() + 1)))[earlier]
        people = None
        if self.unit:
            ids = text.columns[self.unit]
            if (lacking := np.array([*map(sheets.is_missing, ids.texts)])[ids.index]).any():
                raise UsageError(
                    f"{text.source}, row {lacking.argmax() + 1} below the header: the person is "
                    f"missing in {self.unit!r}. Give an id, or remove the row."
                )
            _require_one_spelling(ids, text.source)
            people = ids.hashes("")
        super().__init__(content, people, content[:, :0], distinct=False)

    def records(self, rows: Rows, facts: Facts) -> Records:
        person = self.units(rows) if self.has_people else None
        return Records(self.text.values(table_of(facts.schema), rows), person=person)

    def _form(self) -> object:
        return list(self.text.columns)


def _require_one_spelling(ids: Cells, source: str) -> None:
    seen: dict[float, str] = {}
    for text, number in zip(ids.texts, ids.numbers[:, 0].tolist(), strict=True):
        if not math.isnan(number) and seen.setdefault(number, text) != text:
            raise UsageError(
                f"{source}: the ids {seen[number]} and {text} may be one person or two. "
                "Write them alike, or put a letter before every id."
            )


UserTable = UserData[TableUnits]
