"""Reads a table that has a row for each image: its file or its pixels, and its label."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import UsageError
from ppds_bench.data import sheets, workbooks
from ppds_bench.data.sheets import Row
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import columns as heading
from ppds_bench.kinds.images.readers import image_files, labels, splits
from ppds_bench.kinds.images.readers.columns import Columns
from ppds_bench.kinds.images.readers.image_paths import Locator
from ppds_bench.kinds.images.readers.raw_images import RawImages, check_count

_TOTAL = re.compile(r"(grand |sub ?)?(totals?|sum|count|average|mean)\b[^./\\]*", re.IGNORECASE)
_FEWEST_TO_JUDGE = 20


def listing(path: Path, options: ImageOptions) -> splits.Parts:
    """The table's images by split. Every row is one record, or else the table is refused."""
    locator = Locator(path)
    columns = heading.find(path, workbooks.read(path), locator, options)
    shape = None if columns.path is not None else _shape(columns)
    order = sorted(columns.pixels, key=columns.pixels.__getitem__)
    files, pixels, written, people, parts = [], [], [], [], []
    for row in _records(columns, locator):
        place = columns.sheet.place(row)
        cells = row.cells + [""] * len(columns.names)
        if columns.path is None:
            _check_single_line(place, row, columns)
            _check_width(place, row, columns)
            pixels.append(_pixels(place, row, [cells[i] for i in order]))
        else:
            _check_quotes(place, row, columns, locator)
            found = locator.files(cells[columns.path])
            if found or any(map(heading.is_image, row.cells)):
                _check_width(place, row, columns)
            files.append(_file(place, row, cells[columns.path], found))
        written.append(_label(place, cells[columns.label], options.classes))
        if columns.unit is not None:
            people.append(_person(place, cells[columns.unit]))
        elif options.unit:
            people.append(image_files.patient_id(files[-1]))
        if columns.split is not None:
            parts.append(cells[columns.split])
        check_count(len(written))
    if not written:
        raise UsageError(f"{path} lists no image. Add a row for each.")
    whole = RawImages(
        np.stack(pixels).reshape(-1, *shape) if shape else files,
        labels.from_table(path, written, options.classes),
        people if options.unit else None,
        lists=(path,),
        column_names=tuple(columns.names),
        notes=_notes(path, columns, written, options.unit),
    )
    return splits.by_record(path, whole, parts)


def _label(place: str, cell: str, declared: labels.Declared) -> str:
    """A row's label. A missing one is refused."""
    label = labels.tidy(cell)
    if not label:
        raise UsageError(f"{place}: the label is missing. Give one, or remove the row.")
    if sheets.is_missing(label) and label not in (declared or ()):
        raise UsageError(f"{place}: the label {label!r} {labels.NO_CLASS}")
    return label


def _person(place: str, cell: str) -> str:
    """A row's person. A missing one is refused."""
    if sheets.is_missing(cell):
        raise UsageError(f"{place}: the person is missing. Give an id, or remove the row.")
    return cell


def _notes(path: Path, columns: Columns, written: list[str], unit: str | None) -> tuple[str, ...]:
    """Sentences that tell the user how the table was read."""
    name = columns.names[columns.label]
    notes = [*columns.sheet.notes, f"The classes are in the column {name!r} of {path.name}."]
    if columns.unit is not None and image_files.asks_for_patient_id(unit):
        people = columns.names[columns.unit]
        notes.append(f"The people are in the column {people!r}, so no DICOM tag is read for them.")
    if columns.guessed and len(set(written)) > max(len(written) / 2, _FEWEST_TO_JUDGE):
        notes.append(f"Warning. Most values in the column {name} differ, as ids or captions do.")
    return tuple(notes)


def _records(columns: Columns, locator: Locator) -> Iterator[Row]:
    header = columns.header
    for row in columns.sheet.rows():
        if header and row.line <= header.line and not row.fault:
            _check_swallowed(row, columns)
            continue
        if row.fault:
            raise UsageError(f"{columns.sheet.place(row)}: {row.fault}")
        # Joined lists repeat their header.
        if not header or [cell.lstrip("\ufeff") for cell in row.cells] != header.cells:
            yield heading.rejoined(columns.sheet, row, locator)


def _check_single_line(place: str, row: Row, columns: Columns) -> None:
    if columns.sheet.delimiter and any("\n" in c or "\r" in c for c in row.cells):
        raise UsageError(f"{place}: a cell spans several lines. Check its quotes.")


def _check_quotes(place: str, row: Row, columns: Columns, locator: Locator) -> None:
    """Refuse a row in which two stray quotes made one cell of all the rows between them."""
    for index, cell in enumerate(row.cells):
        if len(lines := re.split(r"[\r\n]+", cell)) == 1:
            continue
        if index in (columns.path, columns.label, columns.unit):
            raise UsageError(f"{place}: a cell spans several lines. Check its quotes.")
        if delimiter := columns.sheet.delimiter:
            inner = (part for line in lines if delimiter in line for part in line.split(delimiter))
            if swallowed := next((p for p in inner if locator.files(p.strip(' "'))), None):
                raise UsageError(
                    f"{place}: a quote opens here, and takes in the row of {swallowed!r}. "
                    "Check its quotes."
                )
    _check_swallowed(row, columns)


def _check_swallowed(row: Row, columns: Columns) -> None:
    sheet, width = columns.sheet, len(columns.names)
    if sheet.delimiter not in (None, " ") and sheets.holds_rows(row, sheet.delimiter, width, width):
        raise UsageError(f"{sheet.place(row)}: a quoted cell seems to hold further rows. Check it.")


def _check_width(place: str, row: Row, columns: Columns) -> None:
    """Refuse a cell too many or too few, wherever it could have moved one that is read."""
    width, count, delimiter = len(columns.names), len(row.cells), columns.sheet.delimiter
    used = {columns.path, columns.label, columns.unit, columns.split, *columns.pixels} - {None}
    even = not delimiter or count in (width, len(columns.header.cells) if columns.header else 0)
    unnamed = (cell for cell, name in zip(row.cells, columns.names, strict=False) if not name)
    if not columns.header and any(unnamed):
        raise UsageError(f"{place} fills a column that the first row leaves empty. Add a header.")
    if any(row.cells[width:]) or (count > width and not even and width - 1 not in used):
        remedy = f"Quote values that hold {delimiter!r}." if delimiter else "Name every column."
        raise UsageError(f"{place} has too many cells: {count}, for {width} columns. {remedy}")
    if count < width and not even and used != set(range(len(used))):
        raise UsageError(
            f"{place} has too few cells: {count}, for {width} columns. "
            "Give every column a cell, even an empty one; or remove the row if it is no image."
        )


def _file(place: str, row: Row, name: str, found: list[Path]) -> Path:
    if len(found) > 1:
        raise UsageError(f"{place}: {name!r} could be {found[0]} or {found[1]}. Write it in full.")
    if found:
        return found[0]
    if not heading.is_image(name):
        _refuse_remark(place, row)
    if not name:
        raise UsageError(f"{place}: the file's name is missing. Give one, or remove the row.")
    raise UsageError(f"{place}: there is no file {name!r}. Paths start at the list's folder.")


def _refuse_remark(place: str, row: Row) -> None:
    first, *others = filter(None, row.cells)
    if _TOTAL.fullmatch(first):
        raise UsageError(f"{place} is a row of totals ({first!r}), not an image. Remove it.")
    if not others or first.startswith("#") or re.search(r":( |$)", first):
        raise UsageError(
            f"{place} is a title, footer or remark ({first[:60]!r}), not an image with its label. "
            "Remove it."
        )


def _shape(columns: Columns) -> tuple[int, int, int]:
    numbers, count = list(columns.pixels.values()), len(columns.pixels)
    sides = [len(set(axis)) for axis in zip(*numbers, strict=True)]
    if len(sides) == 2:
        height, width = sides
    else:
        height = width = math.isqrt(count)
    if height * width != count:
        raise UsageError(
            f"{columns.sheet.name} has {count:,} columns of pixels, which make no square grey "
            "image. Save the images in an .npz, shaped (images, height, width) or with channels."
        )
    return 1, height, width


def _pixels(place: str, row: Row, cells: list[str]) -> NDArray[np.float32]:
    """A row's pixels, always as floats: with a guessed type, one row could change them all."""
    if _TOTAL.fullmatch(next(filter(None, row.cells))):
        _refuse_remark(place, row)
    try:
        return np.array([float(cell.replace(",", ".")) for cell in cells], np.float32)
    except ValueError:
        _refuse_remark(place, row)
        raise UsageError(
            f"{place} has a pixel that is empty or no number. Mend or remove the row."
        ) from None
