"""Reads a table from any source, as batches of the text of its cells."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.core.sources import Source
from ppds_bench.data import sheets
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.files import (
    arrow_tables,
    databases,
    delimited,
    extra_rows,
    statistical,
)
from ppds_bench.kinds.tables.text import RawTable

ONLY_TABLES = (*statistical.SUFFIXES, *databases.SUFFIXES)
SUFFIXES = (*sheets.SUFFIXES, *sheets.PARQUET, ".gz", ".data", *ONLY_TABLES)
ROWS_IN_MEMORY, CELLS_IN_MEMORY = 2_000_000, 2**27


def batches(source: Source, options: TableOptions) -> Iterator[RawTable]:
    """The table's rows. No batch is empty."""
    rows = 0
    for batch in _batches(source, options):
        if len(batch):
            rows += len(batch)
            yield batch
    if not rows:
        raise UsageError(f"{source} has no rows below its header. Add a row for each record.")


def _batches(source: Source, options: TableOptions) -> Iterator[RawTable]:
    suffix = source.suffix.lower() if isinstance(source, Path) else ""
    if isinstance(source, Path) and not (source.is_file() and suffix in SUFFIXES):
        problem = (
            "is in no format of tables that ppds reads" if source.exists() else "does not exist"
        )
        raise UsageError(f"{source} {problem}. Check the path: a table is one file, such as a CSV.")
    is_database = suffix in databases.SUFFIXES if isinstance(source, Path) else source.is_url
    if options.sheet and suffix not in sheets.WORKBOOKS:
        raise UsageError(f"data.sheet is for workbooks, and {source} is none. Drop it.")
    if options.decimal == "comma" and (not suffix or suffix in ONLY_TABLES):
        raise UsageError(f"data.decimal is for text files, and {source} is none. Drop it.")
    if is_database:
        return databases.read(source, options)
    if options.table or options.query:
        raise UsageError(f"data.table and data.query are for databases, and {source} is none.")
    if not isinstance(source, Path):
        return arrow_tables.read_frame(source)
    if suffix in sheets.PARQUET:
        return arrow_tables.read_parquet(source)
    if suffix in statistical.SUFFIXES:
        return statistical.read(source)
    return extra_rows.without_units_and_totals(delimited.read(source, options), options)


def fits_in_memory(rows: int, columns: int) -> bool:
    return rows <= ROWS_IN_MEMORY and rows * columns <= CELLS_IN_MEMORY


def within_memory(found: Iterable[RawTable]) -> tuple[list[RawTable], bool]:
    """The first batches, and whether they are all. If not, they are too many to keep in memory."""
    first, rows = [], 0
    for batch in found:
        first.append(batch)
        rows += len(batch)
        if not fits_in_memory(rows, len(batch.columns)):
            return first, False
    return first, True


def read(source: Source, options: TableOptions) -> RawTable:
    """The whole table, in memory."""
    first, is_whole = within_memory(batches(source, options))
    if not is_whole:
        raise UsageError(
            f"{source} is over the limit of {ROWS_IN_MEMORY:,} rows and {CELLS_IN_MEMORY:,} cells "
            "for samples. Use a part."
        )
    return RawTable.joined(first)
