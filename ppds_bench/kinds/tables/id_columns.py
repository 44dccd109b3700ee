"""Finds the columns that look like ids. It reads exact rows, so it is for the holder alone."""

from collections.abc import Iterable

import numpy as np

from ppds_bench.data import sheets
from ppds_bench.kinds.tables import drafting
from ppds_bench.kinds.tables.facts import TableFacts
from ppds_bench.kinds.tables.text import Cells, RawTable

_MOST_DISTINCT = 0.9
"""Texts agree by chance, so without an id's header, over a tenth of the cells must repeat."""
_MOST_NOTES = 3


def among(seen: TableFacts, text: RawTable) -> list[str]:
    """The columns that look like ids, names or free text, given the facts without noise."""
    table = seen.schema.table
    kept = (
        column.name
        for column in table.columns
        if column.name in seen.undeclared
        and column.name != table.target
        and drafting.looks_like_ids(column, text.columns[column.name])
    )
    found = {*seen.left_out, *kept}
    return [name for name in text.columns if name in found]


def repeat_warnings(names: Iterable[str], text: RawTable) -> list[str]:
    """For a table whose unit is the row: which of these columns may name people who repeat."""
    likeliest = sorted(names, key=lambda name: not drafting.has_name_of_person_id(name))
    repeating = [name for name in likeliest if _repeats(name, text.columns[name])]
    return [
        f"Warning. {name!r} looks like an id, and its values repeat. If it names people, set "
        f"data.unit={name}, or else ε protects single rows and not whole people."
        for name in repeating[:_MOST_NOTES]
    ]


def _repeats(name: str, cells: Cells) -> bool:
    shared = np.flatnonzero(cells.counts > 1)
    texts = cells.distinct.take(shared).to_pylist()
    is_filled = np.array([not sheets.is_missing(text) for text in texts], bool)
    repeats = int((cells.counts[shared[is_filled]] - 1).sum())
    if drafting.has_name_of_person_id(name):
        return repeats > 0
    return repeats > (1 - _MOST_DISTINCT) * len(cells.index)
