"""A CSV that lists image files and their labels."""

import csv
import io
import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.core.facts import Reading
from ppds_bench.data.images.reading.found import Found, check_count
from ppds_bench.data.images.reading.pictures import SUFFIXES

MAX_BYTES = 2**28
_PATHS = ("path", "filepath", "imagepath", "imgpath", "file", "filename", "image", "img")
_LABELS = ("label", "labels", "class", "classname", "category", "target")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null")
_TITLE_ROWS = 20


@dataclass(frozen=True)
class _Columns:
    delimiter: str
    first_line: int
    path: int
    label: int
    width: int
    unit: int | None


def listing(path: Path, reading: Reading) -> Found:
    """Relative paths start at the CSV's folder."""
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a list of images.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    columns, files, labels, people = _columns(path, text, reading.unit), [], [], []
    reader = csv.reader(io.StringIO(text), delimiter=columns.delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if reader.line_num >= columns.first_line and any(cells):
                file, label = _entry(f"{path}, line {reader.line_num}", cells, columns, path.parent)
                files.append(file)
                labels.append(label)
                if columns.unit is not None:
                    people.append((cells + [""] * columns.width)[columns.unit])
                    if people[-1].lower() in _MISSING:
                        raise UsageError(f"{path}, line {reader.line_num}: the person is missing.")
                check_count(len(files))
    except csv.Error as error:
        raise UsageError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from None
    if not files:
        raise UsageError(f"{path} lists no image. Add a row for each.")
    return Found(files, labels, people if reading.unit else None)


def _entry(place: str, cells: list[str], columns: _Columns, folder: Path) -> tuple[Path, str]:
    if any(cells[columns.width :]):
        raise UsageError(f"{place} has too many cells. Quote values with {columns.delimiter!r}.")
    cells = cells + [""] * columns.width
    name, label = cells[columns.path], cells[columns.label]
    if "\n" in name + label:
        raise UsageError(f"{place}: a path or label spans several lines. Check its quotes.")
    # macOS and Windows spell accents differently, in lists and in file names.
    spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
    files = (folder / spelling.replace("\\", "/") for spelling in spellings)
    if not (file := next(filter(os.path.isfile, files), None)):
        raise UsageError(f"{place}: there is no file {name!r}. Paths start at the CSV's folder.")
    if label.lower() in _MISSING:
        raise UsageError(f"{place}: the label {label!r} is missing. Give one, or remove the row.")
    # A spreadsheet or a data frame writes the class 3 as 3.0 or 3.00E+00.
    if re.fullmatch(r"-?\d+\.\d+([eE]\+\d+)?", label) and float(label).is_integer():
        label = str(int(float(label)))
    return file, unicodedata.normalize("NFC", label)


def _columns(path: Path, text: str, unit: str | None) -> _Columns:
    """From the header, which titles may precede. Two columns need none."""
    for number, line in enumerate(text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:65536]], delimiter=delimiter, skipinitialspace=True))
            names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
            filled = [i for i, cell in enumerate(cells) if cell.strip()]
            files = [i for i in filled if cells[i].strip().lower().endswith(SUFFIXES)]
            paths = files or [names.index(name) for name in _PATHS if name in names][:1]
            wanted = re.sub(r"[\W_]", "", (unit or "").lower())
            person = names.index(wanted) if unit and wanted in names else None
            if unit and person is None:
                continue
            others = [i for i in filled if i not in (*paths, person)]
            labels = others if len(others) == 1 else [i for i in others if names[i] in _LABELS]
            # Without a header every line is a record, and so no line may be passed over.
            start = 1 if files else number + 1
            if len(paths) == len(labels) == 1 and (not files or len(filled) == 2):
                return _Columns(delimiter, start, paths[0], labels[0], filled[-1] + 1, person)
    raise UsageError(
        f"{path} does not show which columns to read. "
        "Give it a header with one column named path and one named label"
        + (f", and one named {unit}." if unit else ".")
    )
