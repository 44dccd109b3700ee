"""Finds the header of a table of images, and which columns hold the files, labels and people.

The label's column comes from the header or the user, never from what the rows hold. Rows may show
which column has the files, since a row that has no file there is refused.
"""

import itertools
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from ppds_bench.core import UsageError
from ppds_bench.data.sheets import Row, Sheet
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import image_files, splits
from ppds_bench.kinds.images.readers.image_paths import Locator

_PATH = re.compile(
    r"(image|img)(file)?(path|name|id|index)?|(file)?paths?|file(name)?s?|fname|relpath"
)
_LABELS = (
    re.compile(r"labels?"),
    re.compile(r"(class|label|category|target)(es|s|name|id|label|index|idx)?|y"),
    re.compile(r"(finding|true|image|gt)labels?|groundtruth|diagnosis|dx|species|breed|digit"),
)
"""An earlier one wins over a later one."""
_PIXEL = re.compile(r"(?:pixel|pix|px|p)?[ _.]?(\d+)(?:[x_](\d+))?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
_FEWEST_PIXELS = 16
_TOP_ROWS = 40


class NoLabelsError(UsageError):
    """The table does not say which column has the labels."""


@dataclass(frozen=True)
class Columns:
    """Which column of a sheet holds what, by index."""

    sheet: Sheet
    header: Row | None
    names: list[str]
    """The header's, or else the columns' numbers from 1."""
    label: int
    unit: int | None
    """None without `data.unit`, or if the files' PatientID gives the people."""
    split: int | None
    path: int | None
    """None for a table of pixels."""
    pixels: dict[int, tuple[int, ...]]
    """The columns of pixels, with the numbers in their names."""
    guessed: bool
    """Only its place says that the label's column holds labels."""


def find(name: object, sheets: list[Sheet], locator: Locator, options: ImageOptions) -> Columns:
    """Choose the sheet or delimiter under which the file lists images, and find its columns."""
    found: list[Columns] = []
    errors: list[UsageError] = []
    tops = [_Top(sheet, locator, options) for sheet in sheets]
    for top in _likeliest_first(tops):
        sheet = top.sheet
        if errors and sheet.delimiter == " ":
            break  # The spaces are inside the cells of a table that was refused.
        try:
            columns = top.columns()
        except UsageError as error:
            errors.append(error)
            continue
        if columns and sheet.delimiter:
            return columns
        if columns:
            found.append(columns)
    if len(found) > 1:
        raise UsageError(
            f"{found[0].sheet.name} and {found[1].sheet.name} both list images. "
            "Save the sheet that you mean as a file of its own."
        )
    if found:
        return found[0]
    if errors:
        raise errors[0]
    if not any(top.rows for top in tops):
        raise NoLabelsError(f"{name} is empty. Give it a header, and a row for each image.")
    raise NoLabelsError(
        f"{name} does not show which columns to read: it has no header that names a label, and its "
        "first rows name no file. Paths start at its folder. Give it the header path,label, or "
        "name the columns with data.path_column and data.label_column."
    )


def _likeliest_first(tops: list["_Top"]) -> list["_Top"]:
    """The sheets that have a header, in the order to try them; or else all the sheets."""
    # Under a wrong delimiter a row may name a file by chance, but hardly below a header.
    headed = [top for top in tops if top.labelled and top.sheet.delimiter != " "]
    headed.sort(key=lambda top: (not top.first, top.labelled[0].line))
    return headed or tops


def lists_images(sheets: list[Sheet], locator: Locator, reading: ImageOptions) -> bool:
    """Whether the first rows name image files or pixels, as those of another table do not."""
    for top in (_Top(sheet, locator, reading) for sheet in sheets):
        rows = [row.cells for row in top.rows]
        headed = any(top._paths(cells) and top._labels(cells) for cells in rows[:3])
        numbers = top.first and len(top.first.cells) > _FEWEST_PIXELS and top.above
        mostly_files = 2 * sum(map(top._is_record, top.rows)) >= len(rows) > 0
        if headed or any(map(_pixels, rows)) or (mostly_files and not numbers):
            return True
    return False


def normalise_header(name: str) -> str:
    """The name in lower case, with only its letters and digits."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def is_image(cell: str) -> bool:
    return cell.lower().endswith(image_files.SUFFIXES)


def rejoined(sheet: Sheet, row: Row, locator: Locator) -> Row:
    """The row with a leading file name put together again, if it was split at its spaces."""
    if sheet.delimiter == " ":
        end = next((i + 1 for i, cell in enumerate(row.cells) if is_image(cell)), 0)
        if end > 1 and locator.files(name := " ".join(row.cells[:end])):
            return row._replace(cells=[name, *row.cells[end:]])
    return row


class _Top:
    """A sheet's first rows: any titles, any header, and some records."""

    def __init__(self, sheet: Sheet, locator: Locator, options: ImageOptions) -> None:
        self.sheet, self.locator, self.options = sheet, locator, options
        top = itertools.islice(sheet.rows(), _TOP_ROWS)
        self.rows = [rejoined(sheet, row, locator) for row in top]
        wide = [row for row in self.rows if sum(map(bool, row.cells)) > 1]
        self.first = next((row for row in wide if self._is_record(row)), None)
        self.above = [row for row in wide if not self.first or row.line < self.first.line]
        self.labelled = [row for row in self.above if self._labels(row.cells) or _pixels(row.cells)]

    def columns(self) -> Columns | None:
        """What each column holds, or None if this sheet does not look like a list of images."""
        first, above, labelled = self.first, self.above, self.labelled
        if self.sheet.delimiter == " " and not first:
            return None  # Any sentence splits at its spaces.
        if labelled:  # A title may have a cell `Label` too.
            whole = (r for r in labelled if self._paths(r.cells) or _pixels(r.cells))
            return self._under(next(whole, labelled[0]))
        if not first:
            return self._under(above[0]) if above and self._paths(above[0].cells) else None
        return self._under(above[-1] if above else None, first)

    def _is_record(self, row: Row) -> bool:
        cells = row.cells
        if _is_numbering(cells):
            # pandas' 0,1 is a header, unless the files have such names and no suffix.
            below = next((r.cells for r in self.rows if r.line > row.line), cells)
            if len(cells) > _FEWEST_PIXELS or not all(map(str.isdigit, below)):
                return False
        if _pixels(cells) or (self._paths(cells) and self._labels(cells)):
            return any(map(is_image, cells))
        if len(cells) > _FEWEST_PIXELS and all(map(_NUMBER.fullmatch, cells[1:-1])):
            return True
        # In a title, a word may be the name of an image or of this very list.
        files = (file for cell in cells for file in self.locator.files(cell))
        return any(map(is_image, cells)) or any(map(image_files.is_image, files))

    def _under(self, header: Row | None, first: Row | None = None) -> Columns:
        """What each column holds, given the header or, if there is none, the first record."""
        cells = (header or first or self.rows[0]).cells
        filled = [i for i, cell in enumerate(cells) if cell]
        names = self._column_names(cells, filled, is_header=header is not None)
        unit = self._unit(names)
        label = self._label(names, unit)
        records = self._rows_below(header)
        pixels = self._pixel_columns(names, records, label, unit)
        if pixels:  # There are no files whose tags could give the people.
            unit = self._named(names, self.options.unit, "data.unit")
        path = None if pixels else self._path(names, records, label)
        others = [i for i in filled if i not in (path, unit)]
        guessed = label is None and len(others) == 1 and (not header or _is_numbering(names))
        if guessed:
            label = others[0]
        if label is None:
            raise self._no_label_error(header, names)
        if label in (path, unit):
            raise UsageError(
                f"{self.sheet.name}: the column {names[label]!r} cannot hold both the classes and "
                "the files or people. Name another in data.label_column."
            )
        split = _split_column(names, filled, taken=(label, unit, path))
        return Columns(self.sheet, header, names, label, unit, split, path, pixels, guessed)

    def _rows_below(self, header: Row | None) -> list[Row]:
        return [row for row in self.rows if not header or row.line > header.line]

    def _column_names(self, cells: list[str], filled: list[int], *, is_header: bool) -> list[str]:
        """The header's cells, or else the columns' numbers from 1."""
        if is_header:
            return cells[: filled[-1] + 1]
        if self.options.label_column:
            return [str(i + 1) for i in range(len(cells))]
        return [str(i + 1) if cell else "" for i, cell in enumerate(cells[: filled[-1] + 1])]

    def _unit(self, names: list[str]) -> int | None:
        """The column of people. A list of files needs none for PatientID, which is a DICOM tag."""
        wanted = self.options.unit or ""
        if image_files.asks_for_patient_id(wanted) and not _called(names, wanted):
            return None
        return self._named(names, wanted, "data.unit")

    def _label(self, names: list[str], unit: int | None) -> int | None:
        """The label column that the user names, or else the only one with a usual name."""
        label = self._named(names, self.options.label_column, "data.label_column")
        if label is not None:
            return label
        usual = [i for i in self._labels(names) if i != unit]
        return usual[0] if len(usual) == 1 else None

    def _pixel_columns(
        self, names: list[str], records: list[Row], label: int | None, unit: int | None
    ) -> dict[int, tuple[int, ...]]:
        """The columns of pixels. A table that lists image files has none."""
        pixels = {} if self.options.path_column else _pixels(names, (label, unit))
        if any(is_image(c) and self.locator.files(c) for row in records for c in row.cells):
            return {}
        return pixels

    def _no_label_error(self, header: Row | None, names: list[str]) -> UsageError:
        hint = "NAME" if header else "NUMBER, counting from 1"
        listed = _listed(names) if header else f"{len(names)} columns and no header"
        message = (
            f"{self.sheet.name} does not show which column holds the classes: it has {listed}. "
            f"Classes are published, so name the column yourself: data.label_column={hint}."
        )
        # Without a header it is the first row that decides, so the list may not be passed over.
        return NoLabelsError(message) if header else UsageError(message)

    def _labels(self, names: list[str]) -> list[int]:
        """The columns whose names suit labels."""
        if self.options.label_column:
            return _called_in_header(names, self.options.label_column)
        for pattern in _LABELS:
            if found := [
                i for i, name in enumerate(names) if pattern.fullmatch(normalise_header(name))
            ]:
                return found
        return []

    def _paths(self, names: list[str]) -> list[int]:
        """The columns whose names suit file paths."""
        if self.options.path_column:
            return _called_in_header(names, self.options.path_column)
        return [i for i, name in enumerate(names) if _PATH.fullmatch(normalise_header(name))]

    def _named(self, names: list[str], wanted: str | None, setting: str) -> int | None:
        """The one column that a setting names, or None if it is not set."""
        if not wanted:
            return None
        found = _called(names, wanted)
        if len(found) != 1:
            raise UsageError(
                f"{self.sheet.name} has {len(found) or 'no'} columns named {wanted!r} ({setting}). "
                f"It has {_listed(names)}."
            )
        return found[0]

    def _path(self, names: list[str], records: list[Row], label: int | None) -> int:
        """The one column that holds the image files."""
        if (path := self._named(names, self.options.path_column, "data.path_column")) is not None:
            return path
        cells = {
            i: [row.cells[i] for row in records if i < len(row.cells)]
            for i, name in enumerate(names)
            if name and i != label
        }
        images = [i for i in cells if any(map(is_image, cells[i]))]
        chosen = self._likely_paths(names, cells, images)
        if len(chosen) > 1 and not any(self._differ(row, chosen) for row in records):
            chosen = self._most_complete(chosen, cells, images)
        if len(chosen) != 1:
            raise UsageError(
                f"{self.sheet.name} does not show which column holds the files: it has "
                f"{_listed([names[i] for i in chosen] or names)}. Paths start at its folder. "
                "Name the column with data.path_column=NAME."
            )
        return chosen[0]

    def _likely_paths(
        self, names: list[str], cells: dict[int, list[str]], images: list[int]
    ) -> list[int]:
        """The columns likeliest to hold the files. Those in `images` have an image's suffix."""
        usual = self._paths(names)
        found = [i for i in cells if any(map(self.locator.files, cells[i]))]
        # A number may be a file's name by chance, so a column with suffixes goes first.
        surest = [i for i in found if i in images or i in usual] or usual or images or found
        return [i for i in surest if i in usual] or surest or list(cells)

    def _most_complete(
        self, columns: list[int], cells: dict[int, list[str]], images: list[int]
    ) -> list[int]:
        """Of columns that name the same files, those with suffixes and a file in every row."""
        columns = [i for i in columns if i in images] or columns
        return [i for i in columns if all(map(self.locator.files, cells[i]))] or columns

    def _differ(self, row: Row, columns: list[int]) -> bool:
        """Whether two of these columns name different files."""
        named = (self.locator.files(row.cells[i]) for i in columns if i < len(row.cells))
        return len({file.resolve() for files in named for file in files}) > 1


def _called(names: list[str], wanted: str) -> list[int]:
    """The columns with exactly this name, or else with this name in any case or punctuation."""
    exact = [i for i, name in enumerate(names) if name == wanted]
    return exact or [
        i
        for i, name in enumerate(names)
        if name and normalise_header(name) == normalise_header(wanted)
    ]


def _called_in_header(names: list[str], wanted: str) -> list[int]:
    """The columns with this name. A row that ends in a number is no header, and has none."""
    return [] if _NUMBER.fullmatch(names[-1]) else _called(names, wanted)


def _split_column(names: list[str], filled: list[int], taken: Sequence[int | None]) -> int | None:
    """The column that may hold each record's split, by the first usual name that one has."""
    usual = [i for key in splits.COLUMNS for i in filled if normalise_header(names[i]) == key]
    return next((i for i in usual if i not in taken), None)


def _listed(names: list[str]) -> str:
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown if len(shown) <= 12 else [*shown[:10], "…", shown[-1]])


def _is_numbering(cells: list[str]) -> bool:
    """Whether these are the names that pandas, R and Excel give to columns that have none."""
    filled = " ".join(filter(None, cells))
    forms = (("", 0), ("V", 1), ("X", 1), ("Column", 1))
    count = sum(map(bool, cells))
    return any(filled == " ".join(f"{p}{i + start}" for i in range(count)) for p, start in forms)


def _pixels(names: list[str], taken: Sequence[int | None] = ()) -> dict[int, tuple[int, ...]]:
    """The columns whose names number the pixels of an image."""
    matches = {i: _PIXEL.fullmatch(name) for i, name in enumerate(names) if i not in taken}
    found = {i: tuple(int(n) for n in m.groups() if n) for i, m in matches.items() if m}
    numbers = set(found.values())
    if len(numbers) < max(len(found), _FEWEST_PIXELS) or len({*map(len, numbers)}) > 1:
        return {}
    if all(names[i].isdigit() for i in found):  # Not a row of values that happen to differ.
        spans = (max(axis) - min(axis) + 1 for axis in zip(*numbers, strict=True))
        if math.prod(spans) > len(found) + len(taken) or min(numbers) > (1 + len(taken),):
            return {}
    return found
