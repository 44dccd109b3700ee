"""Writes batches of rows as CSV, Parquet or a workbook."""

import codecs
import datetime
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ppds_bench.core.arrays import Floats
from ppds_bench.core.escape import csv_text
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.files.arrow_types import as_arrow
from ppds_bench.kinds.tables.spelling import arrays

MOST_XLSX_ROWS = 2**20 - 1
_HARMLESS = re.compile(
    r"[-+/ ]+|[-+]?[0-9]*[.,]?[0-9]+[eE][-+]?[0-9]+|[-+@]+(?!\s*[A-Za-z]{1,3}[0-9]+\s*$)[\w .,%]*"
)
"""It starts like a formula, but has no operator, function, command or cell to refer to."""
_FIRST_EXCEL_DAY = datetime.date(1900, 3, 1)


def guarded(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it."""
    return text if _HARMLESS.fullmatch(text) else csv_text(text)


def _csv_cell(text: str, is_alone: bool) -> str:
    text = guarded(text)
    needs_quotes = re.search('[",\n]', text) or (is_alone and not text)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def _csv_cells(column: Column, values: Floats, is_alone: bool) -> pa.Array:
    texts = typed(column).texts(values)
    words = {word: _csv_cell(word, is_alone) for word in (*_words(column), "")}
    places = compute.index_in(texts, pa.array(list(words)))
    if "," in column.format:
        texts = arrays.joined('"', texts, '"')
    elif all(word == cell for word, cell in words.items()):
        return texts
    return compute.coalesce(pa.array(list(words.values())).take(places), texts)


def _words(column: Column) -> tuple[str, ...]:
    return (*column.categories, *column.marks, *column.missing)


def write_csv(batches: Iterable[Floats], table: Table, path: Path) -> None:
    is_alone = len(table.columns) == 1
    with path.open("wb") as file:
        # Excel reads a file as UTF-8 only if it starts with the mark, which ASCII does not need.
        if not all(word.isascii() for c in table.columns for word in (c.name, *_words(c))):
            file.write(codecs.BOM_UTF8)
        file.write(",".join(_csv_cell(name, is_alone) for name in table.names).encode() + b"\n")
        for rows in batches:
            pairs = zip(table.columns, rows.T, strict=True)
            cells = [_csv_cells(c, values, is_alone).cast(pa.large_string()) for c, values in pairs]
            comma, end = (pa.scalar(text, pa.large_string()) for text in (",", "\n"))
            lines = compute.binary_join_element_wise(*cells, comma)
            whole = compute.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), end)
            file.write(whole[0].as_buffer())
            file.write(b"\n")


def write_parquet(batches: Iterable[Floats], table: Table, path: Path) -> None:
    from pyarrow import parquet

    tables = (as_arrow(rows, table) for rows in batches)
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for each in tables:
            writer.write_table(each)


def write_xlsx(batches: Iterable[Floats], table: Table, path: Path) -> None:
    """Every text is stored as text, which no spreadsheet runs."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("samples")

    def cell_of(value: object) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, re.sub("[\0-\10\13-\37]", _escaped, value) if value else None)
        if value:
            cell.data_type = "s"
        return cell

    sheet.append([cell_of(name) for name in table.names])
    for rows in batches:
        columns = [_xlsx_values(*pair) for pair in zip(table.columns, rows.T, strict=True)]
        for row in zip(*columns, strict=True):
            sheet.append([cell_of(value) for value in row])
    book.save(path)


def _escaped(character: re.Match[str]) -> str:
    """A control character, as a workbook stores it."""
    return f"_x{ord(character[0]):04X}_"


def _xlsx_values(column: Column, values: Floats) -> list[Any]:
    """Numbers and dates as such, and as text whatever a workbook has no type for."""
    texts = typed(column).texts(values).to_pylist()
    if not column.ordered:
        return list(texts)
    words = {*column.marks, *column.missing}
    numbers = np.where([text in words for text in texts], np.nan, values)
    plain = typed(replace(column, marks=())).arrow(numbers).to_pylist()
    return [
        text if text in words or _is_too_early(value) else value
        for text, value in zip(texts, plain, strict=True)
    ]


def _is_too_early(value: object) -> bool:
    return isinstance(value, datetime.date) and value.toordinal() < _FIRST_EXCEL_DAY.toordinal()
