"""A table's texts and labels as units of privacy. Its other columns are dropped."""

import functools
from dataclasses import replace

import numpy as np

from ppds_bench.core import Records, UsageError
from ppds_bench.core.facts import Facts
from ppds_bench.core.settings import attributes
from ppds_bench.core.sources import Source
from ppds_bench.data.sheets import find_column
from ppds_bench.data.user_data import Rows
from ppds_bench.kinds.images.class_counts import check_label_texts
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.columns import ColumnSpec
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.text import RawTable
from ppds_bench.kinds.tables.user_table import TableUnits
from ppds_bench.kinds.text.facts import TextOptions
from ppds_bench.kinds.text.schema import MOST_BYTES, encoded, one_line

MOST_TEXTS = 1_000_000


def read_table(source: Source, options: TextOptions) -> RawTable:
    """No cell is read as a number, and the columns that the user names are known to be names."""
    named = (name for name in (options.text, options.target, options.unit) if name)
    how = TableOptions(
        **attributes(options, "unit sheet table query"),
        decimal="point",
        columns=tuple(map(ColumnSpec, named)),
    )
    batches, is_whole = file_formats.within_memory(file_formats.batches(source, how))
    if not is_whole or sum(map(len, batches)) > MOST_TEXTS:
        raise UsageError(
            f"{source} is too large: ppds reads up to {MOST_TEXTS:,} texts. Use a part."
        )
    return RawTable.joined(batches)


class TextUnits(TableUnits):
    """A row with an empty label is left out. One with an empty text is a record like any other."""

    def __init__(self, table: RawTable, options: TextOptions) -> None:
        names = _columns(table, options)
        kept = replace(table, columns={name: table.columns[name] for name in names.values()})
        if target := names.get("target"):
            cells = kept.columns[target]
            kept = kept.without((cells.places_in([""]) >= 0)[cells.index])
            if not len(kept):
                raise UsageError(f"{table.source}: the column {target!r} is empty. Add the labels.")
            cells = kept.columns[target].compact()
            self.names, self.labels = cells.texts, cells.index.astype(np.intp)
            check_label_texts(self.names)
        super().__init__(kept, names.get("unit"))
        self.column_names = tuple(table.columns)
        self.unlabelled = len(table) - len(kept)
        self._table, self._texts = table, kept.columns[names["text"]]

    @functools.cached_property
    def content_digest(self) -> str:
        """That of the whole table, so that the history knows it under any choice of columns."""
        return TableUnits(self._table, None).content_digest

    def texts_of(self, rows: Rows) -> list[str]:
        return [self._texts.texts[place] for place in self._texts.index[rows]]

    def too_long(self, rows: Rows) -> int:
        return sum(len(one_line(text).encode()) > MOST_BYTES for text in self.texts_of(rows))

    def records(self, rows: Rows, facts: Facts) -> Records:
        """A text whose label is none of the classes is left out."""
        rows = self.among(rows, facts.classes)
        labels = self.indices(rows, facts.classes) if facts.classes else None
        person = self.units(rows) if self.has_people else None
        return Records(encoded(self.texts_of(rows)), labels, person)


def _columns(table: RawTable, options: TextOptions) -> dict[str, str]:
    """The file's column for each of the settings `text`, `target` and `unit` that is given."""
    if not options.text:
        raise UsageError(f"Name the column of {table.source} that holds the texts: data.text=NAME.")
    given = {"text": options.text, "target": options.target, "unit": options.unit}
    names = {
        setting: find_column(table.columns, name, table.source, f"data.{setting}")
        for setting, name in given.items()
        if name
    }
    if len(set(names.values())) < len(names):
        raise UsageError("data.text, data.target and data.unit must name different columns.")
    return names
