"""Reads synthetic rows that other code made, as records in a dataset's columns."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.core import Records, UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.core.escape import csv_text
from ppds_bench.core.facts import ReadOptions
from ppds_bench.core.tables.columns import Column, Declared, Table
from ppds_bench.kinds.tables import exact_summary, reading
from ppds_bench.kinds.tables.text import Cells

_COPIED, _BY_CHANCE = 0.5, 0.05


def read(
    path: Path, table: Table, how: ReadOptions, *, whole: bool
) -> tuple[Table, Records, list[str]]:
    """The file's columns, its rows and notes on how they were read. `whole` needs every column."""
    names = {csv_text(name).casefold(): name for name in table.names}
    text = reading.read(path, replace(how, columns=tuple(map(Declared, table.names))))
    text = replace(text, columns={names.get(n.casefold(), n): c for n, c in text.columns.items()})
    held = {name.casefold(): cells for name, cells in text.columns.items()}
    needed = table.names if whole else [table.target]
    kept = tuple(c for c in table.columns if c.name.casefold() in held or c.name in needed)
    if not kept:
        raise UsageError(f"{path} has none of the real columns, such as {table.names[0]!r}.")
    narrowed = replace(table, columns=kept)
    values, notes = text.values(narrowed), [f"{len(text):,} rows of {len(kept)} columns"]
    if lacking := [name for name in table.names if name not in narrowed.names]:
        notes.append(f"without {exact_summary.listed(lacking)}")
    for column, column_values in zip(kept, values.T, strict=True):
        cells = held[column.name.casefold()]
        _require_readable(path, column, cells, column_values)
        notes += [n[0].lower() + n[1:-1] for n in exact_summary.misfits(column, cells)]
    return narrowed, Records.of_rows(values), notes


def _require_readable(path: Path, column: Column, cells: Cells, values: Floats) -> None:
    """Refuse a column in which no cell is a value or a mark for a missing one."""
    if np.isnan(values).all() and not set(cells.texts) & set(column.missing):
        raise UsageError(
            f"{path}, column {column.name!r}: no cell is written as the real ones are. "
            f"The first is {cells.texts[cells.index[0]][:40]!r}."
        )


def copies(samples: Records, train: Records, test: Records) -> int:
    """How many test rows the samples hold, if that is far more than the training rows do."""

    def keys(values: Floats) -> list[bytes]:
        return [row.tobytes() for row in np.nan_to_num(values, nan=-np.inf) + 0.0]

    tested = keys(test.x)
    in_samples, in_train = set(keys(samples.x)), set(keys(train.x))
    held = sum(key in in_samples for key in tested)
    usual = sum(key in in_train for key in tested)
    if train is test:  # The repeats within it then show how often rows agree by chance.
        usual = len(tested) - len(set(tested))
    return held if held > _COPIED * len(test) and usual < _BY_CHANCE * len(test) else 0
