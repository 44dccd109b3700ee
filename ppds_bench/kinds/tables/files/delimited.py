"""Reads a text file or a workbook, in which the header has to be found.

Column names are published, so a first row that may be a record is refused.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ppds_bench.core import UsageError
from ppds_bench.data import sheets, workbooks
from ppds_bench.data.sheets import Row, Sheet
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.files import decimal_signs, headers, plain_blocks
from ppds_bench.kinds.tables.text import Cells, RawTable

Piece = list[pa.ChunkedArray]
"""The texts of some rows, by column."""
_TOP_ROWS, _CHUNK_CELLS = 40, 200_000
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"


def read(path: Path, options: TableOptions) -> Iterator[RawTable]:
    ways = _chosen(path, workbooks.read(path), options.sheet)
    sheet, header = _layout(path, ways)
    if not sheet.delimiter:
        header = _without_empty_end(sheet, header)
    declared = {column.name.casefold() for column in options.columns or ()}
    if not declared & {name.casefold() for name in header.cells}:
        _require_titles(ways, sheet, header)
    names = headers.names_by_place(sheet.place(header), header.cells)
    notes, signs = sheet.notes, decimal_signs.Checker(str(path), sheet.delimiter, options.decimal)
    if next(sheet.rows()).line < header.line:
        notes += (f"The header is {sheet.place(header)}. What stands above it is left out.",)
    for columns in _batches(_pieces(sheet, header), len(header.cells)):
        columns = _without_empty_rows_and_headers(columns, header)
        _check_header(sheet.place(header), names, columns, declared)
        named = {}
        for place, name in names.items():
            cells = columns[place]
            if not sheet.delimiter:  # A workbook gives a date a time.
                days = compute.replace_substring_regex(cells.distinct, _MIDNIGHT, r"\1")
                cells = Cells.of(days, cells.index)
            named[name] = replace(cells, decimal=signs.decimal(name, cells))
        yield RawTable(str(path), named, notes)


def _without_empty_end(sheet: Sheet, header: Row) -> Row:
    """A workbook's header up to its last name. Every row is filled up to that width."""
    width = max(place + 1 for place, name in enumerate(header.cells) if name)
    if width > headers.MAX_COLUMNS + 1:
        raise UsageError(
            f"{sheet.place(header)} reaches column {width:,}, and the limit is "
            f"{headers.MAX_COLUMNS:,}. Delete stray cells."
        )
    return header._replace(cells=header.cells[:width])


def _chosen(path: Path, ways: list[Sheet], title: str | None) -> list[Sheet]:
    if not title:
        return ways
    if chosen := [sheet for sheet in ways if sheet.title.casefold() == title.casefold()]:
        return chosen
    titles = ", ".join(repr(sheet.title) for sheet in ways)
    raise UsageError(f"{path} has no sheet {title!r} (data.sheet). It has {titles}.")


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
            f"Choose one, as in data.sheet={wide[0][0].title}."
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


def _check_header(
    place: str, names: dict[int, str], columns: list[Cells], declared: set[str]
) -> None:
    """Refuse a filled column without a name, and an undeclared name that looks like a value."""
    for index, column in enumerate(columns):
        # An unnamed first column is the row numbers that pandas and R write.
        if index not in names and index > 0 and (column.places_in([""]) < 0).any():
            raise UsageError(f"{place}: column {index + 1} has no name. Name it.")
        if index in names and names[index].casefold() not in declared:
            _require_name(place, names[index], column)


def _require_name(place: str, name: str, column: Cells) -> None:
    alone = Cells.of([name])
    is_value = not np.isnan(alone.numbers.values[0]) or alone.dates.day_formats[0][0] >= 0
    if is_value or (column.places_in([name]) >= 0).any():
        raise UsageError(
            f"{place} looks like a record, not a header: it has {name[:40]!r}. Column names are "
            "published, so add a header; or, if that is a name, list it in --schema."
        )


def _pieces(sheet: Sheet, header: Row) -> Iterator[Piece]:
    """The columns of the rows below the header, some rows at a time.

    pyarrow parses the blocks in which it agrees with `sheets.rows_in`, which reads the rest.
    """
    if not (sheet.blocks and sheet.delimiter):
        yield from _columns(_records(sheet, header, sheet.rows()), len(header.cells))
        return
    delimiter, line, width = sheet.delimiter, 1, len(header.cells)
    blocks = plain_blocks.parsed_blocks(sheet.blocks(), delimiter, width)
    for block in blocks:
        if block.columns and line > header.line:
            yield block.columns
        else:  # Unless its quotes are plain, a row may go on in the next block.
            rest = [block] if block.has_plain_quotes else itertools.chain([block], blocks)
            rows = sheets.rows_in((each.content for each in rest), delimiter, line)
            yield from _columns(_records(sheet, header, rows), width)
        line += block.lines


def _records(sheet: Sheet, header: Row, rows: Iterable[Row]) -> Iterator[list[str]]:
    width = len(header.cells)
    named = max(i + 1 for i, name in enumerate(header.cells) if name)
    for row in rows:
        if row.fault and row.line > header.line:
            raise UsageError(f"{sheet.place(row)}: {row.fault}")
        if sheet.delimiter and sheets.holds_rows(row, sheet.delimiter, named, width):
            raise UsageError(
                f"{sheet.place(row)}: a quoted cell seems to hold further rows. "
                "Remove the stray quote, or else the line breaks in that cell. "
                "A Parquet file or a workbook may have any."
            )
        if row.line <= header.line:
            continue
        if any(row.cells[width:]) or (sheet.delimiter and len(row.cells) < named):
            raise UsageError(
                f"{sheet.place(row)} has {len(row.cells)} cells, and the header has {named}. "
                "Give every column a cell, and quote any cell that holds the separator."
            )
        cells = row.cells if len(row.cells) == width else (row.cells + [""] * width)[:width]
        if row.merged and row.line == header.line + 1:  # A name may span two rows.
            cells = ["" if place in row.merged else text for place, text in enumerate(cells)]
        yield cells


def _columns(rows: Iterator[list[str]], width: int) -> Iterator[Piece]:
    while chunk := list(itertools.islice(rows, max(_CHUNK_CELLS // width, 2000))):
        yield [pa.chunked_array([texts], pa.string()) for texts in zip(*chunk, strict=True)]


def _batches(pieces: Iterable[Piece], width: int) -> Iterator[list[Cells]]:
    """The pieces, joined until they fill a batch."""
    waiting, rows, size = [], 0, 0
    for piece in pieces:
        waiting.append(piece)
        rows, size = rows + len(piece[0]), size + sum(texts.nbytes for texts in piece)
        if rows >= headers.batch_rows(width) or size > sheets.MAX_BYTES:
            yield _joined(waiting)
            waiting, rows, size = [], 0, 0
    if rows:
        yield _joined(waiting)


def _joined(pieces: list[Piece]) -> list[Cells]:
    def cells(parts: Sequence[pa.ChunkedArray]) -> Cells:
        return Cells.of(pa.chunked_array([chunk for part in parts for chunk in part.chunks]))

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(cells, zip(*pieces, strict=True)))


def _without_empty_rows_and_headers(columns: list[Cells], header: Row) -> list[Cells]:
    """Files that were joined repeat their header."""
    dropped = np.zeros(len(columns[0].index), bool)
    empty = [""] * len(columns)
    for texts in (empty, header.cells) if len(columns) > 1 else (empty,):
        places = [
            cells.places_in(Cells.of([t]).texts) for cells, t in zip(columns, texts, strict=True)
        ]
        if all(found.max() >= 0 for found in places):
            pairs = zip(places, columns, strict=True)
            dropped |= np.logical_and.reduce([found[cells.index] >= 0 for found, cells in pairs])
    return [cells.take(~dropped).compact() for cells in columns] if dropped.any() else columns
