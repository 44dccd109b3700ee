"""Reads the text of each linked table, from a folder of files, a workbook or a database."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.core.sources import Source
from ppds_bench.data import sheets
from ppds_bench.kinds.linked.declaring import LinkedOptions, TableSpec
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.files import databases
from ppds_bench.kinds.tables.text import RawTable

MOST_ROWS, MOST_CELLS = 20_000_000, 2**28
"""In all tables together. Every row counts as many cells as the widest table has."""


def table_files(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.glob("[!.~]*")) if path.is_file())
    return [path for path in files if path.suffix.lower() in file_formats.SUFFIXES]


def stem_of(path: Path) -> str:
    """The name of a table's file, without its endings."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def is_database(source: Source) -> bool:
    return (
        source.suffix.lower() in databases.SUFFIXES if isinstance(source, Path) else source.is_url
    )


def whole(source: Source, options: TableOptions, earlier: Collection[RawTable] = ()) -> RawTable:
    """One table, unless it passes the limits together with the `earlier` ones."""
    batches, rows = [], sum(map(len, earlier))
    for batch in file_formats.batches(source, options):
        batches.append(batch)
        rows += len(batch)
        width = max(len(text.columns) for text in (batch, *earlier))
        if rows > MOST_ROWS or rows * width > MOST_CELLS:
            raise UsageError(
                f"With {source}, the tables pass the limit of {MOST_ROWS:,} rows, or of "
                f"{MOST_CELLS:,} rows times the columns of the widest. Use fewer people or columns."
            )
    return RawTable.joined(batches)


def read(source: Source, options: LinkedOptions) -> list[RawTable]:
    """Each of the declared tables."""
    texts: list[RawTable] = []
    for spec in options.tables or ():
        how = TableOptions(decimal=options.decimal, columns=spec.columns or None)
        how = replace(how, unit=spec.link or spec.key)  # A row that has one is always a record.
        if isinstance(source, Path) and source.is_dir():
            texts.append(whole(_file_of(source, spec), how, texts))
        elif isinstance(source, Path) and source.suffix.lower() in sheets.WORKBOOKS:
            texts.append(whole(source, replace(how, sheet=spec.file or spec.name), texts))
        elif is_database(source):
            text = whole(source, replace(how, table=spec.file or spec.name), texts)
            texts.append(replace(text, source=f"{source}, table {spec.name!r}"))
        else:
            raise UsageError(
                f"With `tables:`, give a folder, a workbook or a database, not {source}."
            )
    return texts


def _file_of(folder: Path, spec: TableSpec) -> Path:
    """Its declared file, or else the one that has its name, in any format and letter case."""
    if spec.file and (folder / spec.file).is_file():
        return folder / spec.file
    stems = {spec.name.casefold(), stem_of(Path(spec.file or spec.name)).casefold()}
    alike = [path for path in table_files(folder) if stem_of(path).casefold() in stems]
    if len(alike) != 1:
        problem = "has several files" if alike else "has no file"
        raise UsageError(f"{folder} {problem} for the table {spec.name!r}. Name one with `file:`.")
    return alike[0]
