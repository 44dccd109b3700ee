"""Reads the sheets of a workbook as rows of cells, with their text as a person would see it."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ppds_bench.core import UsageError, extras
from ppds_bench.data import sheets
from ppds_bench.data.sheets import Row, Sheet

Merged = tuple[int, int, int]
"""The first row of merged cells, their last row, and their first column. Columns count from 0."""
Found = tuple[str, list[Row], list[Merged]]
"""A visible sheet's title, its rows that are not empty, and its merged cells."""
_MOST_COLUMNS = 2**14
_ZEROS = re.compile(r"(00+)(?:\.(0+))?")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\b[^>]*?\bref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')
_FORMULA_WITHOUT_VALUE = re.compile(
    rb"<(?:\w+:)?c\b([^>]*)>\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*"
    rb"(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?\s*</"
)
_NO_VALUE = "a formula has no stored value. Open the file in a spreadsheet, and save it again."
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def read(path: Path) -> list[Sheet]:
    """A workbook's visible sheets, or a text under each delimiter, the likeliest first."""
    suffix = path.suffix.lower()
    if suffix not in sheets.WORKBOOKS:
        return sheets.read_text(path)
    if path.stat().st_size > sheets.MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {sheets.MAX_BYTES >> 20} MB for a workbook.")
    reader = {".xls": _xls, ".ods": _ods}.get(suffix, _xlsx)
    try:
        with warnings.catch_warnings(action="ignore"):
            found = list(reader(path, _CellCounter(path)))
    except sheets.DAMAGE:
        raise _damaged(path) from None
    return [
        Sheet(f"{path}, sheet {title!r}", _filled(rows, merged).__iter__, title=title)
        for title, rows, merged in found
    ]


def _damaged(path: Path) -> UsageError:
    return UsageError(
        f"{path} is damaged, locked or not a workbook. Save it again as .xlsx or CSV UTF-8."
    )


class _CellCounter:
    """Refuses a workbook with too many cells, counting the empty ones before a filled one."""

    def __init__(self, path: Path) -> None:
        self._path, self._count = path, 0

    def add(self, title: str, line: int, width: int, rows: int = 1) -> None:
        self._count += width * rows
        if line + rows > sheets.MAX_SHEET_ROWS:
            raise UsageError(
                f"{self._path}, sheet {title!r} passes the limit of {sheets.MAX_SHEET_ROWS:,} rows."
            )
        if self._count > sheets.MAX_CELLS or width > _MOST_COLUMNS:
            raise UsageError(
                f"{self._path}, sheet {title!r} passes the limit of {sheets.MAX_CELLS:,} cells in "
                f"row {line}, which reaches column {width:,}. Delete stray cells."
            )


def _filled(rows: list[Row], merged: Iterable[Merged]) -> list[Row]:
    """The rows, with the text of merged cells in each of their rows."""
    places = {row.line: place for place, row in enumerate(rows)}
    covered: dict[int, int] = {}
    for first, last, column in sorted(merged):
        if first not in places or first <= covered.get(column, 0):  # Regions never overlap.
            continue
        place, covered[column] = places[first], last
        text = "".join(rows[place].cells[column : column + 1])
        while text and (place := place + 1) < len(rows) and rows[place].line <= last:
            cells = rows[place].cells
            cells.extend([""] * (column + 1 - len(cells)))
            cells[column] = text
            rows[place] = rows[place]._replace(merged=(*rows[place].merged, column))
    return rows


def _text(value: object, number_format: str | None = None) -> str:
    """A cell's text. A number keeps the leading zeros of a format such as 00000."""
    if value is None:
        return ""
    if isinstance(value, int | float) and (zeros := _ZEROS.fullmatch(number_format or "")):
        return f"{value:0{len(zeros[0])}.{len(zeros[2] or '')}f}"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()


def _opened_zip(path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(path)
    if sum(member.file_size for member in archive.infolist()) > 4 * sheets.MAX_BYTES:
        raise UsageError(f"{path} is too large once unpacked. Save it as CSV UTF-8.")
    return archive


def _xlsx(path: Path, counter: _CellCounter) -> Iterator[Found]:
    import openpyxl
    from openpyxl.utils import cell, escape

    def text(found: Any) -> str:
        if isinstance(found.value, str):
            return _text(escape.unescape(found.value))
        return "" if found.value is None else _text(found.value, found.number_format)

    with _opened_zip(path) as archive, path.open("rb") as file:
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # Some programs state too few rows.
            rows = {}
            for line, found in enumerate(sheet.iter_rows(), 1):
                counter.add(sheet.title, line, len(found))
                if any(cells := [text(each) for each in found]):
                    rows[line] = Row(line, cells)
            # Where it reads by rows, openpyxl shows neither merged cells nor formulas.
            markup = archive.read(sheet._worksheet_path)
            for attributes in _FORMULA_WITHOUT_VALUE.findall(markup):
                place = re.search(rb'\br="[A-Z]+([0-9]+)"', attributes)
                if place and b't="str"' not in attributes:  # That one gives an empty text.
                    rows[int(place[1])] = Row(int(place[1]), [], _NO_VALUE)
            regions = (cell.range_boundaries(ref.decode()) for ref in _MERGED.findall(markup))
            merged = [(first, last, column - 1) for column, first, _, last in regions]
            yield sheet.title, [rows[line] for line in sorted(rows)], merged


def _xls(path: Path, counter: _CellCounter) -> Iterator[Found]:
    xlrd = extras.imported("xlrd", "files", "An .xls file")
    try:
        book = xlrd.open_workbook(
            path, logfile=io.StringIO(), formatting_info=True, ragged_rows=True
        )
    except Exception:  # A broken file raises a dozen kinds.
        raise _damaged(path) from None

    def text(found: Any) -> str:
        form = book.format_map[book.xf_list[found.xf_index].format_key].format_str
        if found.ctype == xlrd.XL_CELL_DATE:
            if form.lower().startswith("[h"):
                return str(datetime.timedelta(seconds=round(found.value * 86_400)))
            moment = xlrd.xldate_as_datetime(found.value, book.datemode)
            return str(moment.time() if found.value < 1 else moment)
        if found.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[found.value])
        return _text(
            bool(found.value) if found.ctype == xlrd.XL_CELL_BOOLEAN else found.value, form
        )

    for sheet in book.sheets():
        if not sheet.visibility:
            rows = []
            for line, found in enumerate(sheet.get_rows(), 1):
                counter.add(sheet.name, line, len(found))
                if any(cells := [text(each) for each in found]):
                    rows.append(Row(line, cells))
            yield (
                sheet.name,
                rows,
                [(top + 1, end, left) for top, end, left, _ in sheet.merged_cells],
            )


def _ods(path: Path, counter: _CellCounter) -> Iterator[Found]:
    from xml.etree import ElementTree

    rows: list[Row] = []
    merged: list[Merged] = []
    title, line = "", 1
    with _opened_zip(path) as archive, archive.open("content.xml") as file:
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            if element.tag == f"{_TABLE}table" and event == "start":
                title, line, rows, merged = element.get(f"{_TABLE}name"), 1, [], []
            elif element.tag == f"{_TABLE}table":
                yield title, rows, merged
            elif element.tag == f"{_TABLE}table-row" and event == "end":
                repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                row, spans = _ods_row(element, title, line, counter)
                if row.cells or row.fault:
                    counter.add(title, line, len(row.cells), repeats)
                    rows += [Row(line + k, list(row.cells), row.fault) for k in range(repeats)]
                merged += spans
                line += repeats
                element.clear()


def _ods_row(
    element: Any, title: str, line: int, counter: _CellCounter
) -> tuple[Row, list[Merged]]:
    cells: list[str] = []
    merged, column, fault = [], 0, ""
    for cell in element:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if text := _ods_text(cell):
            counter.add(title, line, column + repeats, rows=0)
            cells += [""] * (column - len(cells)) + [text] * repeats
            if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                merged.append((line, line + height - 1, column))
        elif cell.get(f"{_TABLE}formula") and not len(cell):
            fault = _NO_VALUE
        column += repeats
    return Row(line, cells, fault), merged


def _ods_text(cell: Any) -> str:
    for space in cell.iter(f"{_TEXT}s"):
        space.text = " " * min(int(space.get(f"{_TEXT}c", 1)), 100)
    shown = "\n".join("".join(line.itertext()) for line in cell.findall(f"{_TEXT}p")).strip()
    value_type = cell.get(f"{_OFFICE}value-type")
    if value_type in ("float", "percentage", "currency") and not re.fullmatch(
        r"0[0-9][0-9.]*", shown
    ):
        return _text(float(cell.get(f"{_OFFICE}value")))
    if value_type == "date":
        return str(datetime.datetime.fromisoformat(cell.get(f"{_OFFICE}date-value")))
    if value_type == "boolean":
        return str(cell.get(f"{_OFFICE}boolean-value")).title()
    if value_type == "time":
        parts = re.fullmatch(r"PT(\d+)H(\d+)M(\d+)[.\d]*S", cell.get(f"{_OFFICE}time-value"))
        return ":".join(part.zfill(2) for part in parts.groups()) if parts else shown
    return shown
