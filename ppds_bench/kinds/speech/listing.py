"""Finds the sound files in class folders or in a list, each with its label and its speaker."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ppds_bench.core import UsageError
from ppds_bench.data import sheets, workbooks
from ppds_bench.data.sheets import Row, Sheet
from ppds_bench.kinds.images.readers import labels, splits
from ppds_bench.kinds.speech.facts import SpeechOptions

SUFFIXES = (".wav", ".wave", ".flac", ".ogg", ".oga", ".opus")
_OTHER_SOUNDS = (".mp3", ".m4a", ".aac", ".wma", ".aif", ".aiff", ".sph")
"""These are listed too, so that they are refused and not passed over."""
_PATHS = ("path", "file", "filename", "file_name", "audio", "wav")
_LABELS = ("label", "class", "word", "digit")
_SPEAKER = "speaker"
_LOOKED_AT, _ROWS_LOOKED_AT = 1000, 40
"""So many files or rows show whether a path holds sound."""


class Listed(NamedTuple):
    path: Path
    label: str
    speaker: str
    """Empty if none is named."""


class Listing(NamedTuple):
    files: tuple[Listed, ...]
    skipped: tuple[Path, ...] = ()
    column_names: tuple[str, ...] = ()


def _is_sound(name: str) -> bool:
    return name.lower().endswith(SUFFIXES + _OTHER_SOUNDS)


def is_sound_folder(path: Path) -> bool:
    """Whether it is a folder with a sound file in a subfolder, among its first files."""
    files = itertools.islice(_files(path), _LOOKED_AT) if path.is_dir() else ()
    try:
        return any(_is_sound(file.name) and file.parent != path for file in files)
    except UsageError:
        return False


def is_sound_list(path: Path) -> bool:
    """Whether it is a table with no column of images, whose first rows name a sound file."""
    if not path.is_file() or path.suffix.lower() not in sheets.SUFFIXES:
        return False
    for sheet in workbooks.read(path):
        header, *rows = [row.cells for row in itertools.islice(sheet.rows(), _ROWS_LOOKED_AT)] or [
            []
        ]
        names = [name.lower() for name in header]
        usual = [names.index(name) for name in _PATHS if name in names]
        cells = (cell for row in rows for cell in (row[usual[0] :][:1] if usual else row))
        if any(_is_sound(cell) and _located(path, cell) for cell in cells):
            return not any(name.startswith(("image", "img")) for name in names)
    return False


def _located(table: Path, cell: str) -> Path | None:
    """The file that a list's cell names, if it is there."""
    file = table.parent / cell.replace("\\", "/")
    return file if os.path.isfile(file) else None  # noqa: PTH113 - it takes a name of any length


def of(path: Path, options: SpeechOptions) -> Listing:
    """With `data.unit`, every file must name its speaker."""
    if not path.exists():
        raise UsageError(f"There is no file or folder {path}. Check the path.")
    if not path.is_dir() and path.suffix.lower() not in sheets.SUFFIXES:
        raise UsageError(f"{path} is neither a folder of class folders nor a list of sound files.")
    listing = _of_folder(path, options) if path.is_dir() else _of_list(path, options)
    if not listing.files:
        raise UsageError(f"{path} has no WAV, FLAC or OGG file. Check the path.")
    if options.unit:
        _refuse_alike_speakers(listing.files)
    return listing


def _refuse_alike_speakers(files: tuple[Listed, ...]) -> None:
    """One speaker under two spellings would be two units, each with its own ε."""
    known: dict[str, Listed] = {}
    for file in {file.speaker: file for file in files}.values():
        other = known.setdefault(labels.look_alike_key(file.speaker), file)
        if other is not file:
            raise UsageError(
                f"The speakers {other.speaker!r} of {other.path} and {file.speaker!r} of "
                f"{file.path} look like one. Spell the id one way, or make the two differ more."
            )


def _files(folder: Path) -> Iterator[Path]:
    """The visible files below a folder, in order."""

    def refuse(error: OSError) -> None:
        raise UsageError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            raise UsageError(f"{parent} is reached twice, through a link. Remove the link.")
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


def _of_folder(path: Path, options: SpeechOptions) -> Listing:
    files, skipped = [], []
    for file in _files(path):
        if not _is_sound(file.name):
            skipped.append(file)
            continue
        *folders, _ = file.relative_to(path).parts
        if not folders:
            raise UsageError(
                f"{file} is in no class folder. Move it into one, or list the files in a CSV."
            )
        if len(folders) > 1:
            _check_inner_folder(file, folders, options)
        speaker = _speaker_of_file(file, folders, options.unit)
        files.append(Listed(file, labels.tidy(folders[0]), labels.tidy(speaker)))
    return Listing(tuple(files), tuple(skipped))


def _check_inner_folder(file: Path, folders: list[str], options: SpeechOptions) -> None:
    """Refuse a layout in which splits or speakers could pass for classes, and be published."""
    is_class = labels.tidy(folders[0]) in (options.classes or ())
    if splits.split_named(folders[1]) or (splits.split_named(folders[0]) and not is_class):
        raise UsageError(
            f"{file} is in a split's folder. Give each split its own class folders, and name "
            "those with --train and --test; or else rename that folder."
        )
    if not options.classes and (options.unit or "").lower() != "folder":
        raise UsageError(
            f"{file} is in two folders, and either could be its class. For CLASS/SPEAKER/, set "
            "data.unit=folder or declare data.classes. For SPEAKER/CLASS/, list the files in a CSV."
        )


def _speaker_of_file(file: Path, folders: list[str], unit: str | None) -> str:
    """The name of its folder within its class, or else what its own name starts with."""
    if not unit or unit.lower() == "folder":
        if unit and len(folders) < 2:
            raise UsageError(f"{file} is in no speaker's folder. Move it to {folders[0]}/SPEAKER/.")
        return folders[1] if len(folders) > 1 else ""
    if unit.lower() != "prefix":
        raise UsageError(
            f"Class folders have no column {unit!r}. Use data.unit=folder for "
            "CLASS/SPEAKER/clip.wav, or data.unit=prefix for CLASS/SPEAKER_clip.wav."
        )
    speaker, underscore, _ = file.name.partition("_")
    if not (speaker and underscore):
        raise UsageError(f"{file} does not start with a speaker's id and an underscore. Rename it.")
    return speaker


def _of_list(path: Path, options: SpeechOptions) -> Listing:
    """The first row is the header, and alone decides what each column holds."""
    tops = [(sheet, next(sheet.rows(), Row(1, []))) for sheet in workbooks.read(path)]
    sheet, header = next((top for top in tops if len(top[1].cells) > 1), (None, None))
    if not sheet or not header:
        raise UsageError(f"{path} lacks a header. Start it with the row path,label.")
    names = header.cells
    file = _column(sheet, names, options.path_column, "data.path_column", _PATHS)
    label = _column(sheet, names, options.label_column, "data.label_column", _LABELS)
    speaker = next((i for i, name in enumerate(names) if name.lower() == _SPEAKER), None)
    if options.unit:
        speaker = _column(sheet, names, options.unit, "data.unit")
    if label == file or (options.unit and label == speaker):
        raise UsageError(
            f"{sheet.name}: the column {names[label]!r} cannot hold both the classes and the files "
            "or people. Name another in data.label_column."
        )
    listed = []
    for row in itertools.islice(sheet.rows(), 1, None):
        place, cells = sheet.place(row), _cells(sheet, row, len(names))
        if not (found := _located(path, cells[file])):
            raise UsageError(
                f"{place}: there is no file {cells[file]!r}. Paths start at the list's folder."
            )
        if not cells[label]:
            raise UsageError(f"{place}: the label is missing. Give one, or remove the row.")
        name = "" if speaker is None or sheets.is_missing(cells[speaker]) else cells[speaker]
        if options.unit and not name:
            raise UsageError(f"{place}: the speaker is missing. Give an id, or remove the row.")
        listed.append(Listed(found, labels.tidy(cells[label]), labels.tidy(name)))
    return Listing(tuple(listed), column_names=tuple(names))


def _column(
    sheet: Sheet, names: list[str], wanted: str | None, setting: str, usual: tuple[str, ...] = ()
) -> int:
    """The column that a setting names, or else the first that has a usual name."""
    folded = [name.lower() for name in names]
    wanted = wanted or next((name for name in usual if name in folded), usual[0])
    return names.index(sheets.find_column(names, wanted, sheet.name, setting))


def _cells(sheet: Sheet, row: Row, width: int) -> list[str]:
    """A row's cells. One that could hide other rows, or has cells out of place, is refused."""
    place = sheet.place(row)
    if row.fault:
        raise UsageError(f"{place}: {row.fault}")
    if any("\n" in cell or "\r" in cell for cell in row.cells):
        raise UsageError(f"{place}: a cell spans several lines. Check its quotes.")
    if sheet.delimiter and len(row.cells) != width:
        raise UsageError(f"{place} has {len(row.cells)} cells, for {width} columns. Mend it.")
    return row.cells + [""] * width
