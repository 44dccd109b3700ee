"""Writes synthetic rows to files, with the input's names and spelling."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.data.sheets import find_column
from ppds_bench.data.writer import Destination, Writer
from ppds_bench.kinds.tables import schema_columns
from ppds_bench.kinds.tables.column_types import TYPES, typed
from ppds_bench.kinds.tables.export_pages import COLUMN_FACTS
from ppds_bench.kinds.tables.files import statistical, writing
from ppds_bench.kinds.tables.rules import declaring
from ppds_bench.kinds.tables.schema import TableSchema, table_of

CSV = "samples.csv"
_MOST_ROWS, _CELLS_AT_ONCE = 10**9, 2**22
_BY_BATCHES = {
    "csv": writing.write_csv,
    "parquet": writing.write_parquet,
    "xlsx": writing.write_xlsx,
}


class TableWriter(Writer):
    samples_file = CSV
    formats = (*_BY_BATCHES, *statistical.WRITTEN)
    suffixes = tuple(f".{name}" for name in formats)
    previews = {"samples_csv": CSV}  # noqa: RUF012

    def most_samples(self, schema: Schema, file_format: str | None) -> int:
        if file_format == "xlsx":
            return writing.MOST_XLSX_ROWS
        return schema.most_samples if file_format in statistical.WRITTEN else _MOST_ROWS

    def write(self, batches: Iterable[Records], schema: Schema, out: Destination) -> list[int]:
        table, counts = table_of(schema), []
        step = max(_CELLS_AT_ONCE // schema.features, 1)

        def rows() -> Iterator[Floats]:
            for batch in batches:
                counts.append(len(batch))
                yield from (batch.x[start : start + step] for start in range(0, len(batch), step))

        if out.format in statistical.WRITTEN:
            statistical.write(np.concatenate(list(rows())), table, out.path, out.format)
        else:
            _BY_BATCHES[out.format or "csv"](rows(), table, out.path)
        return [sum(counts)]

    def export(
        self, records: Records, schema: Schema, folder: Path, file_format: str | None
    ) -> dict[str, str]:
        """Another format goes beside samples.csv, which `ppds evaluate` reads."""
        files = super().export(records, schema, folder, None)
        if file_format in (None, "csv"):
            return files
        if len(records) > (most := self.most_samples(schema, file_format)):
            raise UsageError(f"A .{file_format} file holds {most:,} rows. Use --format parquet.")
        path = folder / f"samples.{file_format}"
        self.write([records], schema, Destination(path, file_format))
        return files | {f"samples_{file_format}": path.name}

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
                declared[name] = [field for field in COLUMN_FACTS if column.get(field) is not None]
        return {
            "ranges": None,
            "left_out": len(facts.get("left_out", ())),
            "undeclared": [name for name in names if name in facts.get("undeclared", ())],
            "declared": declared,
        }

    def described(self, schema: Schema) -> Json:
        """The columns as a schema file declares them, and their texts as the CSV file has them."""
        table, columns = table_of(schema), {}
        for column in table.columns:
            fields = schema_columns.as_fields(typed(column).declared())
            if not column.ordered:
                fields["categories"] = [
                    *map(writing.guarded, (*column.categories, *column.missing))
                ]
            columns[writing.guarded(column.name)] = fields
        target = table.target and writing.guarded(table.target)
        return {"size": schema.size, "target": target, "columns": columns}

    def is_valid_schema(self, schema: Schema) -> bool:
        """Whether a schema file could declare its table."""
        table = table_of(schema)
        try:
            for column in table.columns:
                if column.kind not in TYPES:
                    return False
                fields = json.dumps(schema_columns.as_fields(typed(column).declared()))
                schema_columns.read(
                    "", column.name, json.loads(fields, parse_int=str, parse_float=str)
                )
        except (UsageError, OverflowError):
            return False
        if not declaring.are_valid(table):
            return False
        is_distinct = len(set(table.names)) == len(table.names)
        has_shape = schema == TableSchema.of(table, schema.size)
        return is_distinct and has_shape and table.target in (None, *table.names)
