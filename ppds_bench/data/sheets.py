"""Reads a text file as rows of cells."""

import codecs
import csv
import functools
import gzip
import io
import itertools
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from ppds_bench.core import UsageError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".lst", *WORKBOOKS)
PARQUET = (".parquet", ".pq")
MAX_BYTES, MAX_CELLS = 2**28, 50_000_000
"""Of a file that is read whole: a workbook, or a text that is not UTF-8."""
MAX_SHEET_ROWS, _WIDEST = 2**21, 2**19
FIRST_BLOCK, BLOCK = 2**16, 2**23
"""The bytes that are read at a time. No line may be longer than a `BLOCK`."""
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""Code pages differ only in what text they make likely, and one row could tip that for all."""
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_STATED_DELIMITER = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_MISSING = re.compile(
    r"[-–—?._\s]*|None|NaT|\\N|(?i:[<(\[]?(na|n/a|n\.a\.|nan|null|missing|blank|undefined)[>)\]]?)"
    r"|#(N/A|NA|NV|NAME\?|[A-Z/0]+!)|Err:\d+|-?(inf|Inf|Infinity)"
)
"""What people, spreadsheets, databases and data frames write for no value."""
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    IndexError,
    ValueError,
    TypeError,
    SyntaxError,
    OSError,
    OverflowError,
    RuntimeError,
)


class Row(NamedTuple):
    line: int
    """Where it starts."""
    cells: list[str]
    fault: str = ""
    """Why it could not be split, if so."""
    merged: tuple[int, ...] = ()
    """The places of the cells that are merged with the one above."""


@dataclass(frozen=True)
class Sheet:
    """One worksheet, or a text under one delimiter."""

    name: str
    rows: Callable[[], Iterator[Row]]
    """Those that are not empty."""
    delimiter: str | None = None
    notes: tuple[str, ...] = ()
    blocks: Callable[[], Iterator[bytes]] | None = None
    """A text's whole lines, in UTF-8."""
    title: str = ""
    """A worksheet's."""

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


def read_text(path: Path) -> list[Sheet]:
    """The file as a table under each delimiter, the likeliest first."""
    blocks, notes = _utf8_blocks(path)
    stated = _STATED_DELIMITER.match(next(blocks(), b""))

    def without_statement() -> Iterator[bytes]:
        found = blocks()
        return itertools.chain([next(found, b"")[stated.end() if stated else 0 :]], found)

    def rows(delimiter: str) -> Iterator[Row]:
        return rows_in(without_statement(), delimiter)

    return [
        Sheet(str(path), functools.partial(rows, delimiter), delimiter, notes, without_statement)
        for delimiter in (stated[1].decode() if stated else ",;\t| ")
    ]


def unpacked(path: Path) -> bytes:
    """The file's bytes, decompressed if its name ends in .gz."""
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES + 1)
    except DAMAGE:
        raise UsageError(f"{path} is damaged, or is not gzipped. Pack it again.") from None
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a table, unpacked.")
    return content


def _blocks(path: Path, opened: Callable[[], Any]) -> Iterator[bytes]:
    """The bytes of an open file, cut at the ends of lines."""
    try:
        with opened() as file:
            rest, size = file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8), FIRST_BLOCK
            while more := file.read(size):
                block, size = rest + more, BLOCK
                # A last carriage return may be the first half of a line's end.
                end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
                if len(rest := block[end:]) > BLOCK:
                    raise UsageError(
                        f"{path} has a line of over {BLOCK >> 20} MB. Give each record a line."
                    )
                if end:
                    yield block[:end]
            if rest := rest.rstrip(b"\x1a"):
                yield rest
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise UsageError(f"{path} is damaged, or is not gzipped. Pack it again.") from None


def _is_utf8(block: bytes) -> bool:
    try:
        return block.isascii() or bool(block.decode())
    except UnicodeDecodeError:
        return False


def _utf8_blocks(path: Path) -> tuple[Callable[[], Iterator[bytes]], tuple[str, ...]]:
    """What reads the file's text in UTF-8, and a note for the user if it is not Unicode."""
    open_file = gzip.open if path.suffix.lower() == ".gz" else open
    blocks = functools.partial(_blocks, path, lambda: open_file(path, "rb"))
    if b"\0" not in next(blocks(), b"")[:32] and all(map(_is_utf8, blocks())):
        return blocks, ()
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is over {MAX_BYTES >> 20} MB, so it must be UTF-8. Convert it.")
    text, notes = _decoded(path)
    content = text.encode()
    return functools.partial(_blocks, path, lambda: io.BytesIO(content)), notes


def _decoded(path: Path) -> tuple[str, tuple[str, ...]]:
    content = unpacked(path)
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
        if not line.isascii() and _is_utf8(line):
            raise UsageError(
                f"{path}, line {number} is UTF-8, but other lines are not. Save all as CSV UTF-8."
            )
    return text, (f"{path.name} is not UTF-8, and is read as Western European (cp1252).",)


def rows_in(blocks: Iterable[bytes], delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """The rows of some lines of text that are not empty."""

    def lines() -> Iterator[str]:
        for match in itertools.chain.from_iterable(_LINE.finditer(b.decode()) for b in blocks):
            line = match[0]
            if delimiter == " ":
                line = line.replace("\t", " ").strip() + "\n"
            # Padding after a closing quote is the one slip that a strict reader must forgive.
            yield padding.sub('"', line) if '" ' in line and delimiter != " " else line

    padding = re.compile(rf'" +(?={re.escape(delimiter)}|[\r\n]|$)')
    csv.field_size_limit(max(csv.field_size_limit(), BLOCK))
    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    filled = first_line
    while True:
        line = reader.line_num + first_line
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield Row(line, [], "a quote is not closed, or text follows it. Check its quotes.")
            continue
        if len(cells) > _WIDEST:
            yield Row(line, [], f"it has over {_WIDEST:,} cells. Give each record a line.")
        elif any(cells := [cell.strip() for cell in cells]):
            filled = line
            yield Row(line, cells)
        elif line - filled > MAX_SHEET_ROWS:
            yield Row(filled + 1, [], f"over {MAX_SHEET_ROWS:,} empty lines follow. Remove them.")
            return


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
