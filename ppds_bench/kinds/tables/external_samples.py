"""Reads synthetic rows that other code made, as records in a dataset's columns."""

from dataclasses import replace
from pathlib import Path

from ppds_bench.core import Records, UsageError
from ppds_bench.core.escape import csv_text
from ppds_bench.kinds.tables import exact_summary, file_formats
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.text import Cells
from ppds_bench.kinds.tables.user_table import values_of


def read(
    path: Path, table: Table, how: TableOptions, *, whole: bool
) -> tuple[Table, Records, list[str]]:
    """The file's columns, its rows and notes on how they were read. `whole` needs every column."""
    names = {csv_text(name).casefold(): name for name in table.names}
    declared = tuple(typed(column).declared() for column in table.columns)
    text = file_formats.read(path, TableOptions(decimal=how.decimal, columns=declared))
    text = replace(text, columns={names.get(n.casefold(), n): c for n, c in text.columns.items()})
    held = {name.casefold(): cells for name, cells in text.columns.items()}
    needed = table.names if whole else [table.target]
    kept = tuple(c for c in table.columns if c.name.casefold() in held or c.name in needed)
    if not kept:
        raise UsageError(f"{path} has none of the real columns, such as {table.names[0]!r}.")
    narrowed = replace(table, columns=kept)
    values, notes = values_of(text, narrowed), [f"{len(text):,} rows of {len(kept)} columns"]
    if lacking := [name for name in table.names if name not in narrowed.names]:
        notes.append(f"without {exact_summary.listed(lacking)}")
    for column in kept:
        cells = held[column.name.casefold()]
        _require_readable(path, column, cells)
        notes += [n[0].lower() + n[1:-1] for n in exact_summary.invalid_cell_notes(column, cells)]
    return narrowed, Records(values), notes


def _require_readable(path: Path, column: Column, cells: Cells) -> None:
    """Refuse a column in which no cell is a value or a mark for a missing one."""
    if exact_summary.is_unreadable(column, cells):
        raise UsageError(
            f"{path}, column {column.name!r}: no cell is written as the real ones are. "
            f"The first is {cells.texts[cells.index[0]][:40]!r}."
        )
