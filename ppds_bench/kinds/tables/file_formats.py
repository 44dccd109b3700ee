"""Reads the text of the cells of a CSV file, a workbook or a Parquet file.

Column names are published, so a first row that may be a record is refused.
"""

import datetime
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ppds_bench.core import UsageError
from ppds_bench.data import sheets
from ppds_bench.data.sheets import MAX_CELLS, PARQUET, Row, Sheet
from ppds_bench.kinds.tables import cells
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.text import Cells, RawTable

SUFFIXES = (*sheets.SUFFIXES, *PARQUET, ".gz", ".data")
MAX_ROWS, MAX_COLUMNS = 2_000_000, 200
_MOST_COLUMN_BYTES = 2**29
_TOP_ROWS, _CHUNK = 40, 10_000
_MIDNIGHT = re.compile(r"(?<=^\d{4}-\d\d-\d\d) 00:00:00$")


def read(path: Path, reading: TableOptions) -> RawTable:
    if not path.is_file() or path.suffix.lower() not in SUFFIXES:
        problem = "is no CSV, TSV, .xlsx or Parquet file" if path.exists() else "does not exist"
        raise UsageError(f"{path} {problem}. Check the path: a table is one such file.")
    if path.suffix.lower() in PARQUET:
        return _parquet(path)
    ways = sheets.read(path)
    sheet, header = _layout(path, ways)
    declared = {column.name.casefold() for column in reading.columns or ()}
    if not declared & {name.casefold() for name in header.cells}:
        _require_titles(ways, sheet, header)
    names = _names(sheet.place(header), header.cells)
    columns = columns_of(str(path), len(header.cells), _records(sheet, header))
    _check_header(sheet.place(header), names, columns, declared)
    named = {}
    for place, name in names.items():
        column = columns[place]
        if not sheet.delimiter:  # A workbook gives a date a time.
            column = _distinct([_MIDNIGHT.sub("", text) for text in column.texts], column.index)
        decimal = _decimal(path, name, column, sheet.delimiter, reading)
        named[name] = replace(column, decimal=decimal)
    notes = sheet.notes
    if next(sheet.rows()).line < header.line:
        notes += (f"The header is {sheet.place(header)}. What stands above it is left out.",)
    return RawTable(str(path), named, notes)


def _layout(path: Path, ways: list[Sheet]) -> tuple[Sheet, Row]:
    """The worksheet or the delimiter, and the header."""
    tops = [(s, list(itertools.islice(s.rows(), _TOP_ROWS))) for s in ways if s.delimiter != " "]
    found = [(sheet, *_header(rows)) for sheet, rows in tops if rows]
    if not found:
        raise UsageError(f"{path} is empty. Give it a header, and a row for each record.")
    wide = [option for option in found if len(option[1].cells) > 1]
    if len(wide) > 1 and not wide[0][0].delimiter:
        raise UsageError(
            f"{wide[0][0].name} and {wide[1][0].name} both hold tables. "
            "Save the sheet that you mean as a file of its own."
        )
    # Under a wrong delimiter the rows may split, but the line above them does not.
    sheet, header, _ = max(wide or found, key=lambda o: (o[2], -o[1].line, len(o[1].cells)))
    if header.fault:
        raise UsageError(f"{sheet.place(header)}: {header.fault}")
    return sheet, header


def _header(rows: list[Row]) -> tuple[Row, bool]:
    """The first row that is no title; and whether most rows have its width."""
    widths = Counter(max((i + 1 for i, c in enumerate(r.cells) if c), default=0) for r in rows)
    width = max(width for width, count in widths.items() if 3 * count >= max(widths.values()))

    def is_full(row: Row) -> bool:
        filled = sum(map(bool, row.cells))
        if not row.cells[0]:  # The first column may have no name.
            filled += 1
        return 2 * filled > width

    header = next((row for row in rows if row.fault or is_full(row)), rows[0])
    return header, 2 * sum(_suits(row, header) for row in rows) > len(rows)


def _suits(row: Row, header: Row) -> bool:
    """Whether the row has as many cells as the header, and then only empty ones."""
    width = len(header.cells)
    return len(row.cells) >= width and not any(row.cells[width:])


def _require_titles(ways: list[Sheet], sheet: Sheet, header: Row) -> None:
    """Refuse a header that may be the first record of another table, whose header is above it."""
    for other in ways:
        if other is sheet or other.delimiter in (None, " "):
            continue
        top = list(itertools.takewhile(lambda row: row.line <= header.line, other.rows()))
        if len(top) < 2 or not _suits(top[-1], top[-2]):
            continue
        # Programs pad a title with commas, semicolons or tabs. Bars part the items of a cell.
        if sum(map(bool, top[-2].cells)) > 1 or (sheet.delimiter, other.delimiter) == ("|", ","):
            raise UsageError(
                f"{sheet.place(header)} may be the header or a record, and column names are "
                "published. Remove any title above the header, or list the columns in --schema."
            )


def _names(place: str, header: Sequence[str]) -> dict[int, str]:
    names = {
        i: unicodedata.normalize("NFC", " ".join(n.split())) for i, n in enumerate(header) if n
    }
    if len(names) > MAX_COLUMNS:
        raise UsageError(
            f"{place} has {len(names):,} columns, and the limit is {MAX_COLUMNS}. Remove some."
        )
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise UsageError(f"{place}: {count} columns are named {name[:40]!r}. Rename them.")
    return names


def _check_header(
    place: str, names: dict[int, str], columns: list[Cells], declared: set[str]
) -> None:
    """Refuse a filled column without a name, and an undeclared name that looks like a value."""
    for index, column in enumerate(columns):
        # An unnamed first column is the row numbers that pandas and R write.
        if index not in names and index > 0 and any(column.texts):
            raise UsageError(f"{place}: column {index + 1} has no name. Name it.")
        if index in names and names[index].casefold() not in declared:
            _require_name(place, names[index], column)


def _require_name(place: str, name: str, column: Cells) -> None:
    if (
        cells.number(cells.normalise_number(name, "point"))
        or cells.date_formats(name)
        or name in column.texts
    ):
        raise UsageError(
            f"{place} looks like a record, not a header: it has {name[:40]!r}. Column names are "
            "published, so add a header; or, if that is a name, list it in --schema."
        )


def _records(sheet: Sheet, header: Row) -> Iterator[list[str]]:
    width = len(header.cells)
    named = max(i + 1 for i, name in enumerate(header.cells) if name)
    for row in sheet.rows():
        if row.fault and row.line > header.line:
            raise UsageError(f"{sheet.place(row)}: {row.fault}")
        if sheet.delimiter and sheets.holds_rows(row, sheet.delimiter, named, width):
            raise UsageError(
                f"{sheet.place(row)}: a quoted cell seems to hold further rows. "
                "Remove the stray quote, or else the line breaks in that cell."
            )
        if row.line <= header.line:
            continue
        if len(row.cells) != width:
            if any(row.cells[width:]) or (sheet.delimiter and len(row.cells) < named):
                raise UsageError(
                    f"{sheet.place(row)} has {len(row.cells)} cells, and the header has {named}. "
                    "Give every column a cell, and quote any cell that holds the separator."
                )
            yield (row.cells + [""] * width)[:width]
        elif row.cells != header.cells or width == 1:  # Files that were joined repeat the header.
            yield row.cells


def columns_of(source: str, width: int, rows: Iterator[Sequence[str]]) -> list[Cells]:
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    count = 0
    while chunk := list(itertools.islice(rows, _CHUNK)):
        _check_size(source, count := count + len(chunk), width)
        for parts, texts in zip(chunks, zip(*chunk, strict=True), strict=True):
            parts.append(pa.array(texts, pa.string()).dictionary_encode())
    _check_size(source, count, width)
    joined = (pa.chunked_array(parts).unify_dictionaries().combine_chunks() for parts in chunks)
    return [
        _distinct(encoded.dictionary.to_pylist(), encoded.indices.to_numpy()) for encoded in joined
    ]


def _distinct(texts: list[str], index: np.ndarray) -> Cells:
    places: dict[str, int] = {}
    plain = (unicodedata.normalize("NFC", text.replace("\r\n", "\n")) for text in texts)
    merged = np.array([places.setdefault(text, len(places)) for text in plain], np.int32)
    return Cells(list(places), merged[index])


def _check_size(source: str, rows: int, width: int) -> None:
    if not rows:
        raise UsageError(f"{source} has no rows below its header. Add a row for each record.")
    if rows > MAX_ROWS or rows * width > MAX_CELLS:
        raise UsageError(
            f"{source} is over the limit of {MAX_ROWS:,} rows and {MAX_CELLS:,} cells. Use a part."
        )


def _decimal(
    path: Path, name: str, column: Cells, delimiter: str | None, options: TableOptions
) -> cells.Decimal:
    """The sign that marks decimals in a column.

    The setting or the delimiter decides, never a row. Rows that contradict it are refused.
    """
    if options.decimal != "auto":
        return options.decimal
    if unclear := _ambiguous_number(column.texts, delimiter):
        raise UsageError(
            f"{path}, column {name!r}: {unclear} could have decimals or thousands. "
            "Say which sign marks decimals: data.decimal=point or data.decimal=comma."
        )
    return "semicolons" if delimiter == ";" else "point"


def _ambiguous_number(texts: list[str], delimiter: str | None) -> str | None:
    """A text such as 1,234 or 1.234 that the delimiter or the other texts put in doubt, if any."""
    either = [text for text in texts if cells.EITHER.fullmatch(text)]
    with_comma = next((text for text in either if "," in text), None)
    with_point = next((text for text in either if "." in text), None)
    has_decimal_commas = any(map(_has_decimal_comma, texts))
    if delimiter == ";":
        return with_point if with_comma or has_decimal_commas else None
    if has_decimal_commas and either:
        return either[0]
    return None if delimiter in (",", None) else with_comma


def _has_decimal_comma(text: str) -> bool:
    """Whether it is a number whose comma can only mark decimals, such as 1,5."""
    return "," in text and not cells.EITHER.fullmatch(text) and bool(cells.COMMA.fullmatch(text))


def _parquet(path: Path) -> RawTable:
    from pyarrow import parquet

    columns = {}
    try:
        metadata = parquet.read_metadata(path)
        # Text that the file stores once stays so, or else a tiny file could fill the memory.
        file = parquet.ParquetFile(path, read_dictionary=range(metadata.num_columns))
        header = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
        if not all(map(str.strip, header)):
            raise UsageError(f"{path} has a column without a name. Name it.")
        _check_size(str(path), metadata.num_rows, len(header))
        _check_column_bytes(path, metadata)
        for place, name in _names(str(path), header).items():
            if pa.types.is_nested(file.schema_arrow.field(header[place]).type):
                raise UsageError(f"{path}, column {name!r} holds lists or records. Remove it.")
            columns[name] = _cells_of(file.read([header[place]]).column(0))
    except (pa.ArrowException, OSError, ValueError):
        raise UsageError(f"{path} is damaged, or is not a Parquet file. Save it again.") from None
    return RawTable(str(path), columns)


def _check_column_bytes(path: Path, metadata: Any) -> None:
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    for place in range(metadata.num_columns):
        if (
            sum(group.column(place).total_uncompressed_size for group in groups)
            > _MOST_COLUMN_BYTES
        ):
            raise UsageError(
                f"{path}, column {metadata.schema.column(place).name!r} is over the limit of "
                f"{_MOST_COLUMN_BYTES >> 20} MB once unpacked. Remove it."
            )


def _cells_of(column: pa.ChunkedArray) -> Cells:
    """An Arrow column's distinct texts, in the order of their first rows."""
    from pyarrow import compute

    values = column.unify_dictionaries().combine_chunks()
    if isinstance(values.type, pa.BaseExtensionType):  # Such as UUID and JSON.
        values = values.storage
    if pa.types.is_dictionary(values.type):
        encoded = values.indices.dictionary_encode(null_encoding="encode")
        distinct = values.dictionary.take(encoded.dictionary)
    else:
        encoded = values.dictionary_encode(null_encoding="encode")
        distinct = encoded.dictionary
    if pa.types.is_floating(distinct.type):  # As short as its own precision allows.
        distinct = compute.if_else(compute.is_nan(distinct), None, distinct).cast(pa.string())
    elif getattr(distinct.type, "unit", None) == "ns":  # Python's times end at microseconds.
        distinct = distinct.cast(_in_microseconds(distinct.type), safe=False)
    return _distinct([_spelt(value) for value in distinct.to_pylist()], encoded.indices.to_numpy())


def _in_microseconds(of: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(of):
        return pa.timestamp("us", of.tz)
    return pa.time64("us") if pa.types.is_time(of) else pa.duration("us")


def _spelt(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return _MIDNIGHT.sub("", f"{value:%Y-%m-%d %H:%M:%S}")
    return "" if value is None else str(value).strip()
