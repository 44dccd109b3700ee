"""Writes synthetic rows to files, with the input's names and spelling."""

import csv
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.escape import csv_text
from ppds_bench.core.tables.columns import Column, Table
from ppds_bench.kinds.tables import cells

CSV = "samples.csv"
FILES = ("samples.npz", CSV)
_CHUNK = 50_000
_HARMLESS = re.compile(r"[-+]+|[-+]?[0-9]*[.,]?[0-9]+")
"""It starts like a formula, but is a dash or a number."""


def write(batches: Iterable[Records], schema: Schema, out: Path) -> Json:
    """Write samples.npz, which the later stages read, and samples.csv."""
    assert schema.table
    records = Records.of_rows(np.concatenate([batch.x for batch in batches]))
    np.savez(out / "samples.npz", x=records.x, y=records.y)
    write_csv(records.x, schema.table, out / CSV)
    content = hashlib.sha256(repr(schema.shape).encode())
    content.update(records.x.data)
    content.update(records.y.data)
    return {"digest": content.hexdigest(), "class_counts": [len(records)], "warnings": []}


def spelt(column: Column, value: float) -> str:
    """A value as the text of a cell in this column."""
    if np.isnan(value):
        return column.missing[0] if column.missing else ""
    if column.kind == "category":
        return column.categories[int(value)]
    if column.kind == "date":
        return cells.moment_of(value, column.format).strftime(column.format)
    return f"{value + 0.0:.{column.decimals}f}"


def _safe(text: str) -> str:
    return text if _HARMLESS.fullmatch(text) else csv_text(text)


def write_csv(rows: Floats, table: Table, path: Path) -> None:
    # Excel reads a file as UTF-8 only if it starts with the mark, which ASCII does not need.
    words = (word for c in table.columns for word in (c.name, *c.categories, *c.missing))
    encoding = "utf-8" if all(map(str.isascii, words)) else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_safe, table.names))
        for start in range(0, len(rows), _CHUNK):
            texts = []
            for column, values in zip(table.columns, rows[start : start + _CHUNK].T, strict=True):
                distinct, index = np.unique(values, return_inverse=True)
                texts.append(np.array([_safe(spelt(column, v)) for v in distinct], object)[index])
            writer.writerows(zip(*texts, strict=True))


def write_parquet(rows: Floats, table: Table, path: Path) -> None:
    from pyarrow import parquet

    parquet.write_table(as_arrow(rows, table), path)


def as_arrow(rows: Floats, table: Table) -> pa.Table:
    """The rows as an Arrow table with typed columns, in which a missing number or date is null."""

    arrays = []
    for column, values in zip(table.columns, rows.T, strict=True):
        absent = np.isnan(values)
        whole = np.where(absent, 0, values).astype(np.int64)
        if column.kind == "category":
            names = np.array([*column.categories, spelt(column, np.nan)], object)
            arrays.append(pa.array(names[np.where(absent, -1, whole)], pa.string()))
        elif column.kind == "date":
            unit = "s" if "%H" in column.format else "D"
            arrays.append(pa.array(whole.astype(f"datetime64[{unit}]"), mask=absent))
        else:
            arrays.append(pa.array(whole if column.kind == "integer" else values, mask=absent))
    return pa.table(arrays, names=table.names)
