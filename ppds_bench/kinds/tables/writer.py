"""Writes synthetic rows to files, with the input's names and spelling."""

import contextlib
import csv
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.core.escape import csv_text
from ppds_bench.data.sheets import find_column
from ppds_bench.data.writer import Destination, Writer
from ppds_bench.kinds.tables import cells, schema_columns
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.schema import TableSchema, table_of

CSV = "samples.csv"
_COLUMN_FACTS = ("kind", "categories", "bounds", "special", "missing", "decimals", "format")
_CHUNK = 50_000
_HARMLESS = re.compile(r"[-+]+|[-+]?[0-9]*[.,]?[0-9]+")
"""It starts like a formula, but is a dash or a number."""


class TableWriter(Writer):
    samples_file = CSV
    suffixes = (".csv", ".parquet")
    previews = {"samples_csv": CSV}  # noqa: RUF012

    def write(self, batches: Iterable[Records], schema: Schema, out: Destination) -> list[int]:
        rows = Records.joined(list(batches)).x
        write = write_parquet if out.format == "parquet" else write_csv
        write(rows, table_of(schema), out.path)
        return [len(rows)]

    def store(self, batches: Iterable[Records], schema: Schema, folder: Path) -> Json:
        drawn = list(batches)
        self.write(drawn, schema, Destination(folder / CSV))
        return super().store(drawn, schema, folder)

    def manifest(self, fitted: Mapping[str, Any]) -> Json:
        """Which columns were declared, learnt or left out.

        A column that was left out is only counted: its name may be a cell of the first record.
        """
        facts, declared = fitted["facts"] or {}, {}
        names = [column["name"] for column in fitted["schema"]["table"]["columns"]]
        for column in (fitted["inputs"]["declared"] or {}).get("columns") or ():
            with contextlib.suppress(UsageError):  # It was left out.
                name = find_column(names, column["name"], "")
                declared[name] = [field for field in _COLUMN_FACTS if column[field] is not None]
        return {
            "ranges": None,
            "left_out": len(facts.get("left_out", ())),
            "undeclared": [name for name in names if name in facts.get("undeclared", ())],
            "declared": declared,
        }

    def is_valid_schema(self, schema: Schema) -> bool:
        """Whether a schema file could declare its table."""
        table = table_of(schema)
        try:
            for column in table.columns:
                fields = json.dumps(schema_columns.as_fields(column.declared()))
                schema_columns.read(
                    "", column.name, json.loads(fields, parse_int=str, parse_float=str)
                )
        except (UsageError, OverflowError):
            return False
        is_distinct = len(set(table.names)) == len(table.names)
        has_shape = schema == TableSchema.of(table, schema.size)
        return is_distinct and has_shape and table.target in (None, *table.names)


def format_cell(column: Column, value: float) -> str:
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
                texts.append(
                    np.array([_safe(format_cell(column, v)) for v in distinct], object)[index]
                )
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
            names = np.array([*column.categories, format_cell(column, np.nan)], object)
            arrays.append(pa.array(names[np.where(absent, -1, whole)], pa.string()))
        elif column.kind == "date":
            unit = "s" if "%H" in column.format else "D"
            arrays.append(pa.array(whole.astype(f"datetime64[{unit}]"), mask=absent))
        else:
            arrays.append(pa.array(whole if column.kind == "integer" else values, mask=absent))
    return pa.table(arrays, names=table.names)
