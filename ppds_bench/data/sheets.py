"""Reads a text file or a workbook as rows of cells."""

import csv
import functools
import gzip
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from ppds_bench.core import UsageError

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".lst", ".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
MAX_BYTES, MAX_CELLS = 2**28, 50_000_000
_LONGEST_LINE = 2**23
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""Code pages differ only in what text they make likely, and one row could tip that for all."""
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_MISSING = re.compile(
    r"[-–—?._\s]*|None|NaT|\\N|(?i:[<(\[]?(na|n/a|n\.a\.|nan|null|missing|blank|undefined)[>)\]]?)"
    r"|#(N/A|NA|NV|NAME\?|[A-Z/0]+!)|Err:\d+|-?(inf|Inf|Infinity)"
)
"""What people, spreadsheets, databases and data frames write for no value."""
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    IndexError,
    ValueError,
    TypeError,
    SyntaxError,
    OSError,
    RuntimeError,
)


class Row(NamedTuple):
    line: int
    """Where it starts."""
    cells: list[str]
    fault: str = ""
    """Why it could not be split, if so."""


@dataclass(frozen=True)
class Sheet:
    """One worksheet, or a text under one delimiter."""

    name: str
    rows: Callable[[], Iterator[Row]]
    """Those that are not empty."""
    delimiter: str | None = None
    notes: tuple[str, ...] = ()

    def place(self, row: Row) -> str:
        return f"{self.name}, {'line' if self.delimiter else 'row'} {row.line}"


def is_missing(text: str) -> bool:
    """Whether the text is one of the usual ways to write "no value", such as NA."""
    return bool(_MISSING.fullmatch(text))


def holds_rows(row: Row, delimiter: str, least: int, most: int) -> bool:
    """Whether a quoted cell's lines would be rows of `least` to `most` cells without its quotes.

    Two stray quotes make one cell of all the rows between them, so one row could hide the others.
    """
    whole = "".join(row.cells)
    if "\n" not in whole and "\r" not in whole:
        return False

    def is_row(cells: list[str]) -> bool:
        return len(cells) >= least and not "".join(cells[most:]).strip()

    for place, cell in enumerate(row.cells):
        lines = [line.split(delimiter) for line in re.split(r"[\r\n]+", cell)]
        first, last = row.cells[:place] + lines[0], lines[-1] + row.cells[place + 1 :]
        if len(lines) > 1 and (any(map(is_row, lines)) or (is_row(first) and is_row(last))):
            return True
    return False


def read(path: Path) -> list[Sheet]:
    """The file as a table under each delimiter, or as each worksheet, the likeliest first."""
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a table.")
    if path.suffix.lower().startswith(".xls"):
        return _worksheets(path)
    text, notes = _text(path)
    stated = re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE)
    start = stated.end() if stated else 0
    delimiters = stated[1] if stated else ",;\t| "
    return [
        Sheet(str(path), functools.partial(_rows, text, start, delimiter), delimiter, notes)
        for delimiter in delimiters
    ]


def unpacked(path: Path) -> bytes:
    """The file's bytes, decompressed if its name ends in .gz."""
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES + 1)
    except _DAMAGE:
        raise UsageError(f"{path} is damaged, or is not gzipped. Pack it again.") from None
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a table, unpacked.")
    return content


def _text(path: Path) -> tuple[str, tuple[str, ...]]:
    """The file's decoded text, and a note for the user if it is not Unicode."""
    content = unpacked(path)
    for start in range(0, len(content) - _LONGEST_LINE, _LONGEST_LINE):
        if not any(content.find(end, start, start + _LONGEST_LINE) >= 0 for end in b"\r\n"):
            raise UsageError(
                f"{path} has a line of over {_LONGEST_LINE >> 20} MB. Give each record a line."
            )
    fitting = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    # Nearly any bytes are cp1252, and a short list is too little text to rank it by.
    best = min(fitting, key=lambda match: match.encoding == "cp1252", default=None)
    if best is None or "\0" in (text := str(best))[:8]:
        raise UsageError(f"{path} is not text in UTF-8, UTF-16 or cp1252. Save it as CSV UTF-8.")
    if best.encoding != "cp1252" or text.isascii():
        return text.lstrip("\ufeff").rstrip("\x1a"), ()
    for number, line in enumerate(content.splitlines(), 1):
        if not line.isascii() and "\ufffd" not in line.decode(errors="replace"):
            raise UsageError(
                f"{path}, line {number} is UTF-8, but other lines are not. Save all as CSV UTF-8."
            )
    return text, (f"{path.name} is not UTF-8, and is read as Western European (cp1252).",)


def _rows(text: str, start: int, delimiter: str) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        for match in _LINE.finditer(text, start):
            line = match[0]
            if delimiter == " ":
                line = line.replace("\t", " ").strip() + "\n"
            # Padding after a closing quote is the one slip that a strict reader must forgive.
            yield padding.sub('"', line) if '" ' in line and delimiter != " " else line

    padding = re.compile(rf'" +(?={re.escape(delimiter)}|[\r\n]|$)')
    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            yield Row(line, [], "a quote is not closed, or text follows it. Check its quotes.")
        else:
            if any(cells):
                yield Row(line, cells)


def _worksheets(path: Path) -> list[Sheet]:
    import openpyxl

    sheets, count = [], 0
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            if sum(m.file_size for m in zipfile.ZipFile(file).infolist()) > 4 * MAX_BYTES:
                raise UsageError(f"{path} is too large once unpacked. Save it as CSV UTF-8.")
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs state too few rows.
                rows = []
                for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
                    if (count := count + len(values)) > MAX_CELLS:
                        raise UsageError(
                            f"{path}, sheet {sheet.title!r} passes the limit of {MAX_CELLS:,} "
                            f"cells in row {line}, which reaches column {len(values):,}. "
                            "Delete stray cells."
                        )
                    if any(cells := ["" if value is None else _cell(value) for value in values]):
                        rows.append(Row(line, cells))
                if sheet.sheet_state == "visible":
                    sheets.append(Sheet(f"{path}, sheet {sheet.title!r}", rows.__iter__))
    except _DAMAGE:
        raise UsageError(
            f"{path} is damaged, locked or not a workbook. Save it again as .xlsx or CSV UTF-8."
        ) from None
    return sheets


def _cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()


def find_column(names: Collection[str], wanted: str, source: str, by: str = "") -> str:
    """The column that `wanted` spells, in any letter case. `by` says who wants it."""
    folded = unicodedata.normalize("NFC", wanted).strip().casefold()
    alike = [wanted] if wanted in names else [n for n in names if n.casefold() == folded]
    if len(alike) != 1:
        listed = ", ".join(repr(name[:30]) for name in list(names)[:20])
        if len(names) > 20:
            listed += ", …"
        wanted_by = f" ({by})" if by else ""
        raise UsageError(f"{source} has no column {wanted!r}{wanted_by}. It has {listed}.")
    return alike[0]
