"""Reads a table or a query's rows from a database, which is opened for reading only."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ppds_bench.core import UsageError, extras
from ppds_bench.core.sources import Source
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.files import arrow_tables, headers
from ppds_bench.kinds.tables.text import Cells, RawTable

SUFFIXES = (".db", ".sqlite", ".sqlite3", ".duckdb")
_DUCKDB_MAGIC = b"DUCK"
_READ_ONLY = {
    "postgresql": "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
}
_DUCKDB_KEYS = """
SELECT table_name, constraint_column_names[1], referenced_table, referenced_column_names[1]
FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'"""
_FETCHED_CELLS = 1_000_000
_NO_ROWS = "data.query gives no rows. Write a SELECT."


def read(source: Source, options: TableOptions) -> Iterator[RawTable]:
    if options.table and options.query:
        raise UsageError("Both data.table and data.query choose the rows. Keep one.")
    url = _url_or_duckdb(source)
    return _of_duckdb(url, options) if isinstance(url, Path) else _of_url(url, str(source), options)


def foreign_keys(source: Source) -> dict[str, list[tuple[str, str, str]]]:
    """For each table, its columns that refer to another, with that table and its column."""
    url = _url_or_duckdb(source)
    if isinstance(url, Path):
        with _duckdb_connection(url) as connection:
            names = [name for (name,) in connection.execute("SHOW TABLES").fetchall()]
            keys = connection.execute(_DUCKDB_KEYS).fetchall()
        return {name: [tuple(key[1:]) for key in keys if key[0] == name] for name in names}
    import sqlalchemy

    with _connection(url, str(source)) as connection:
        found = sqlalchemy.inspect(connection).get_multi_foreign_keys()
    return {
        name: [
            (k["constrained_columns"][0], k["referred_table"], k["referred_columns"][0])
            for k in own
        ]
        for (_, name), own in sorted(found.items())
    }


def _url_or_duckdb(source: Source) -> Any:
    """The URL to connect to, or else the path of a DuckDB file."""
    if isinstance(source, Path):
        with source.open("rb") as file:
            if file.read(12)[8:] == _DUCKDB_MAGIC:
                return source
    sqlalchemy = extras.imported("sqlalchemy", "databases", "A database")
    if isinstance(source, Path):
        read_only = {"mode": "ro", "uri": "true"}
        return sqlalchemy.URL.create("sqlite", database=source.absolute().as_uri(), query=read_only)
    try:
        url = sqlalchemy.make_url(source.value)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise UsageError(
            "Cannot read the database's URL. Write postgresql://user@host/name."
        ) from None
    if url.get_backend_name() not in ("sqlite", "duckdb"):
        return url
    if not (path := Path(url.database or "").absolute()).is_file():
        raise UsageError(f"{source} does not exist. Check the path.")
    return _url_or_duckdb(path)


def _table_named(source: str, wanted: str | None, tables: Sequence[str]) -> str:
    """The table that the user chose, in any letter case, or else the only one."""
    alike = [name for name in tables if not wanted or name.casefold() == wanted.casefold()]
    if wanted in tables or len(alike) == 1:
        return wanted if wanted and wanted in tables else alike[0]
    listed = ", ".join(repr(name) for name in tables[:20]) or "none"
    problem = f"has no table {wanted!r}" if wanted else "needs data.table or data.query"
    raise UsageError(f"{source} {problem}. Its tables are: {listed}.")


def _of_url(url: Any, source: str, options: TableOptions) -> Iterator[RawTable]:
    with _connection(url, source) as connection:
        query = options.query or _select_all(connection, source, options.table)
        streaming = connection.execution_options(stream_results=True, no_parameters=True)
        yield from _of_result(streaming.exec_driver_sql(query), source)


@contextlib.contextmanager
def _connection(url: Any, source: str) -> Iterator[Any]:
    import sqlalchemy

    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        with engine.connect() as connection:  # Nothing that follows is ever committed.
            if statement := _READ_ONLY.get(url.get_backend_name()):
                connection.exec_driver_sql(statement)
                connection.commit()
            yield connection
    except ImportError as error:
        raise UsageError(f"{source} needs the driver {error.name}. Install it with pip.") from None
    except (sqlalchemy.exc.SQLAlchemyError, UnicodeError) as error:
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        for secret in filter(None, (url.password, url.query.get("password"))):
            cause = cause.replace(str(secret), "***")
        raise UsageError(f"Cannot read {source}: {cause.rstrip('.')}.") from None


def _select_all(connection: Any, source: str, wanted: str | None) -> str:
    """The query for a table or view, which may be named as schema.table."""
    import sqlalchemy

    inspector, schema = sqlalchemy.inspect(connection), None
    if wanted and wanted.partition(".")[0] in inspector.get_schema_names() and "." in wanted:
        schema, _, wanted = wanted.partition(".")
    tables = [*inspector.get_table_names(schema), *inspector.get_view_names(schema)]
    preparer = connection.dialect.identifier_preparer
    names = filter(None, (schema, _table_named(source, wanted, tables)))
    quoted = ".".join(map(preparer.quote_identifier, names))
    # The preparer doubles a percent sign for drivers that would take it for a parameter.
    has_percent_parameters = connection.dialect.paramstyle in ("format", "pyformat")
    return f"SELECT * FROM {quoted.replace('%%', '%') if has_percent_parameters else quoted}"


def _of_result(result: Any, source: str) -> Iterator[RawTable]:
    if not result.returns_rows:
        raise UsageError(_NO_ROWS)
    names = headers.all_names(source, list(result.keys()))
    fetched = max(_FETCHED_CELLS // len(names), 1)
    pieces = (_of_rows(rows, names, source) for rows in result.partitions(fetched))
    per_batch = max(headers.batch_rows(len(names)) // fetched, 1)
    while some := list(itertools.islice(pieces, per_batch)):
        yield RawTable.joined(some)


def _of_rows(rows: Sequence[Any], names: list[str], source: str) -> RawTable:
    columns = {}
    for name, values in zip(names, zip(*rows, strict=True), strict=True):
        columns[name] = Cells.of([arrow_tables.spelt(value) for value in values])
    return RawTable(source, columns)


def _of_duckdb(path: Path, options: TableOptions) -> Iterator[RawTable]:
    with _duckdb_connection(path) as connection:
        query = options.query
        if not query:
            tables = [name for (name,) in connection.execute("SHOW TABLES").fetchall()]
            name = _table_named(str(path), options.table, tables).replace('"', '""')
            query = f'SELECT * FROM "{name}"'
        if (result := connection.sql(query)) is None:
            raise UsageError(_NO_ROWS)
        found = result.to_arrow_reader(headers.batch_rows(len(result.columns)))
        yield from arrow_tables.batches(str(path), found.schema, found, keep_types=False)


@contextlib.contextmanager
def _duckdb_connection(path: Path) -> Iterator[Any]:
    duckdb = extras.imported("duckdb", "databases", "A DuckDB file")
    # Without this, a view in the file could read other files, or fetch an extension.
    config = {"enable_external_access": False}
    try:
        with duckdb.connect(str(path), read_only=True, config=config) as connection:
            yield connection
    except (duckdb.Error, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"Cannot read {path}: {cause.rstrip('.')}.") from None
