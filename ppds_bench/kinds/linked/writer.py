"""Writes synthetic people, with new keys: as a file for each table, one file, or a database."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ppds_bench.core import Json, Records, Schema, UsageError, extras
from ppds_bench.core.arrays import Floats
from ppds_bench.data.writer import ARRAYS, Destination, Writer
from ppds_bench.kinds.linked import rules
from ppds_bench.kinds.linked.declaring import MOST_TABLES, NAME
from ppds_bench.kinds.linked.people import Tables
from ppds_bench.kinds.linked.schema import LinkedSchema, linked
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.files import writing
from ppds_bench.kinds.tables.files.arrow_types import as_arrow
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.kinds.tables.writer import TableWriter

FOLDER, LONG_FILE = "samples", "samples.csv"
_ENDINGS = {".csv": "csv", ".sqlite": "sqlite", ".db": "sqlite", ".duckdb": "duckdb"}


def flat_tables(tree: Tree) -> dict[str, Table]:
    """The tables that are written, each with its link and key first. One long file is one."""
    flat = {
        table.name: Table((*(Column(name, "integer") for name in _ids(table)), *table.columns))
        for table in tree.tables
    }
    if not tree.header:
        return flat
    columns = {column.name: column for table in flat.values() for column in table.columns}
    return {FOLDER: Table(tuple(columns[name] for name in tree.header))}


def _ids(table: LinkedTable) -> list[str]:
    """A table that has one row for each parent may have its link as its key."""
    return list(dict.fromkeys(filter(None, (table.key, table.link))))


def flat_values(tree: Tree, batches: Iterable[Tables]) -> Iterator[dict[str, Floats]]:
    """The rows of the `flat_tables`, batch by batch. Keys count from 1 in each table."""
    written = np.zeros(len(tree.tables), np.int64)
    for tables in batches:
        named = []
        for index, (table, (values, parent)) in enumerate(
            zip(tree.tables, tables.rows, strict=True)
        ):
            ids = {table.key: written[index] + 1 + np.arange(len(parent))}
            ids[table.link] = written[table.parent] + 1 + parent
            named.append(
                {name: ids[name] for name in _ids(table)}
                | dict(zip(table.names, values.T, strict=True))
            )
        written += [len(rows.parent) for rows in tables.rows]
        if tree.header:
            of_person = {name: own[tables.rows[1].parent] for name, own in named[0].items()}
            yield {FOLDER: np.column_stack([(of_person | named[1])[n] for n in tree.header]) * 1.0}
        else:
            pairs = zip(tree.tables, named, strict=True)
            yield {table.name: np.column_stack(list(own.values())) * 1.0 for table, own in pairs}


def as_arrow_tables(records: Records, schema: LinkedSchema) -> dict[str, pa.Table]:
    (values,) = flat_values(schema.tree, [schema.tables(records)])
    return {name: as_arrow(values[name], table) for name, table in flat_tables(schema.tree).items()}


class LinkedWriter(Writer):
    samples_file = FOLDER
    formats = ("csv", "sqlite", "duckdb")
    folder_formats = ("csv",)

    def samples_name(self, schema: Schema) -> str:
        return LONG_FILE if linked(schema).tree.header else FOLDER

    def format_of(self, out: Path, file_format: str | None, schema: Schema) -> str | None:
        by_ending, is_long = _ENDINGS.get(out.suffix.lower()), bool(linked(schema).tree.header)
        if file_format and by_ending not in (None, file_format):
            raise UsageError(f"--format {file_format} does not suit {out.name}. Drop it.")
        chosen = file_format or by_ending or "csv"
        if chosen == "csv" and ((bool(out.suffix) and not by_ending) or bool(by_ending) != is_long):
            other = "or .csv" if is_long else "or name a folder"
            raise UsageError(f"End --out {out.name} in .sqlite or .duckdb, {other}.")
        return chosen

    def writes_folder(self, file_format: str | None, schema: Schema) -> bool:
        return file_format == "csv" and not linked(schema).tree.header

    def write(self, batches: Iterable[Records], schema: Schema, out: Destination) -> list[int]:
        tree, drawn = linked(schema).tree, [linked(schema).tables(batch) for batch in batches]
        if out.format in _DATABASES:
            _write_database(tree, flat_values(tree, drawn), out.path, out.format)
            return [sum(map(len, drawn))]
        values = list(flat_values(tree, drawn))
        if not tree.header:
            out.path.mkdir(exist_ok=True)
        for name, table in flat_tables(tree).items():
            path = out.path if tree.header else out.path / f"{name}.csv"
            writing.write_csv((each[name] for each in values if len(each[name])), table, path)
        return [sum(map(len, drawn))]

    def store(self, batches: Iterable[Records], schema: Schema, folder: Path) -> Json:
        people = Records.joined(list(batches))
        np.savez(folder / ARRAYS, x=people.x, y=people.y)
        return {"digest": people.samples_digest(), "class_counts": [len(people)], "warnings": []}

    def export(
        self, records: Records, schema: Schema, folder: Path, file_format: str | None
    ) -> dict[str, str]:
        """A database goes beside the CSV files, which `ppds evaluate` reads."""
        files = {"samples": self.samples_name(schema)}
        self.write([records], schema, Destination(folder / files["samples"], "csv"))
        if file_format in _DATABASES:
            files[f"samples_{file_format}"] = name = f"samples.{file_format}"
            self.write([records], schema, Destination(folder / name, file_format))
        return files

    def manifest(self, fitted: Mapping[str, Any]) -> Json:
        """A column that was left out is only counted: its name may be a cell of a record."""
        facts, tables = fitted["facts"] or {}, fitted["schema"]["tree"]["tables"]
        kept = [[table["name"], column["name"]] for table in tables for column in table["columns"]]
        undeclared = [list(pair) for pair in facts.get("undeclared", ())]
        return {
            "left_out": len(facts.get("left_out", ())),
            "undeclared": [pair for pair in kept if pair in undeclared],
        }

    def is_valid_schema(self, schema: Schema) -> bool:
        tree = linked(schema).tree
        names = {table.name.casefold() for table in tree.tables}
        is_tree = tree.parents[0] == -1 and all(
            0 <= up < k for k, up in enumerate(tree.parents) if k
        )
        if not is_tree or not len(names) == len(tree.tables) <= MOST_TABLES:
            return False
        for index, table in enumerate(tree.tables):
            wide = rules.with_parent(tree, index)
            named = {table.order, table.series, *(table.trace or ())} - {None}
            is_linked = not index or (table.link and tree.tables[table.parent].key)
            if not (NAME.fullmatch(table.name) and is_linked and named <= set(table.names)):
                return False
            if wide.columns and not TableWriter().is_valid_schema(
                TableSchema.of(wide, schema.size)
            ):
                return False
        return bool(flat_tables(tree)) and schema == LinkedSchema.of(tree, schema.size)


_DATABASES = ("sqlite", "duckdb")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _sql_type(arrow: pa.DataType) -> str:
    checks = {
        "BIGINT": pa.types.is_integer,
        "DOUBLE": pa.types.is_floating,
        "DATE": pa.types.is_date,
        "TIMESTAMP": pa.types.is_timestamp,
    }
    return next((name for name, check in checks.items() if check(arrow)), "TEXT")


def _create(tree: Tree, name: str, types: pa.Schema) -> str:
    parts = [f"{_quoted(field.name)} {_sql_type(field.type)}" for field in types]
    for table in () if tree.header else (each for each in tree.tables if each.name == name):
        parts += (
            [f"PRIMARY KEY ({_quoted(table.key)})"]
            if table.key not in (None, table.link) and table.key
            else []
        )
        if table.link:
            parent = tree.tables[table.parent]
            target = f"{_quoted(parent.name)} ({_quoted(parent.key or '')})"
            parts.append(f"FOREIGN KEY ({_quoted(table.link)}) REFERENCES {target}")
    return f"CREATE TABLE {_quoted(name)} ({', '.join(parts)})"


def _write_database(
    tree: Tree, batches: Iterable[dict[str, Floats]], path: Path, file_format: str
) -> None:
    is_sqlite = file_format == "sqlite"
    library = sqlite3 if is_sqlite else extras.imported("duckdb", "databases", "A DuckDB file")
    with contextlib.closing(library.connect(str(path))) as connection:
        for number, batch in enumerate(batches):
            for name, table in flat_tables(tree).items():
                rows = as_arrow(batch[name], table)
                if not number:
                    connection.execute(_create(tree, name, rows.schema))
                _insert(connection, name, rows, table, batch[name], is_sqlite)
        connection.commit()


def _insert(
    connection: Any, name: str, rows: pa.Table, table: Table, values: Floats, is_sqlite: bool
) -> None:
    """Times and durations are written as their text, and so are dates in SQLite."""
    for place, field in enumerate(rows.schema):
        sql_type = _sql_type(field.type)
        if table.columns[place].kind in ("time", "duration"):
            texts = typed(table.columns[place]).texts(values[:, place])
            rows = rows.set_column(place, field.name, texts)
        elif is_sqlite and sql_type in ("DATE", "TIMESTAMP"):
            rows = rows.set_column(place, field.name, rows[place].cast(pa.string()))
    if is_sqlite:
        lines = zip(*(column.to_pylist() for column in rows.columns), strict=True)
        marks = ", ".join("?" * rows.num_columns)
        connection.executemany(f"INSERT INTO {_quoted(name)} VALUES ({marks})", lines)
    else:
        connection.from_arrow(rows).insert_into(_quoted(name))
