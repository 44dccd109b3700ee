"""A folder with one subfolder of images for each class."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.data.images.reading import pictures
from ppds_bench.data.images.reading.found import Found, check_count

_LITTER = ("thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir", "__pycache__")
_DOCUMENTS = (
    *(".txt", ".md", ".csv", ".tsv", ".json", ".xml", ".yaml", ".yml", ".html", ".log"),
    *(".xmp", ".aae", ".xlsx", ".docx", ".py", ".ipynb", ".zip"),
)
"""Skipped and reported. Any other file may be a record, so it must open as an image."""
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}


def listing(path: Path, unit: str | None = None) -> Found:
    """A class has every image below its folder, however deep."""
    entries = _visible(path)
    classes = [Path(entry) for entry in entries if entry.is_dir()]
    loose = [Path(entry) for entry in entries if not entry.is_dir()]
    if not classes:
        raise UsageError(f"{path} has no class folders. Put each class's images in a subfolder.")
    if {folder.name.lower() for folder in classes} <= _SPLITS:
        raise UsageError(
            f"{path} holds splits, not classes. Name the folder that holds the class folders, "
            f"such as {classes[-1]}."
        )
    for file in loose:
        if file.suffix.lower() in pictures.SUFFIXES:
            raise UsageError(f"{file} is in no class folder. Move it into one, or remove it.")
    files: list[Path] = []
    labels, people, seen = [], [], {path.resolve()}
    for folder in classes:
        before, name = len(files), unicodedata.normalize("NFC", folder.name)
        for file in _files(folder, seen):
            if _is_document(file):
                loose.append(file)
            else:
                files.append(file)
                labels.append(name)
                people += [_person(file, folder, unit)] if unit else []
                check_count(len(files))
        if len(files) == before:
            raise UsageError(f"The class folder {folder} has no images. Fill it, or remove it.")
    return Found(files, labels, people if unit else None, loose)


def _person(file: Path, folder: Path, unit: str) -> str:
    first, *rest = file.relative_to(folder).parts
    if unit.lower() == "folder":
        if not rest:
            raise UsageError(f"{file} is in no person's folder. Move it to {folder.name}/PERSON/.")
        return first
    if unit.lower() != "prefix":
        raise UsageError(
            f"Class folders have no column {unit!r}. Use data.unit=folder for "
            f"CLASS/PERSON/scan.png, "
            "or data.unit=prefix for CLASS/PERSON_scan.png."
        )
    if not (person := file.name.partition("_")[0]) or person == file.name:
        raise UsageError(f"{file} does not start with a person's id and an underscore. Rename it.")
    return person


def _is_document(file: Path) -> bool:
    suffix = file.suffix.lower()
    return suffix in _DOCUMENTS if suffix else file.name.lower() in ("readme", "license")


def _files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        raise UsageError(f"{folder} is reached twice, through a link. Remove the link.")
    seen.add(folder.resolve())
    for entry in _visible(folder):
        if entry.is_dir():
            yield from _files(folder / entry.name, seen)
        else:
            yield folder / entry.name


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise UsageError(f"Cannot read the folder {folder}: {error.strerror}.") from None
    return [e for e in entries if not e.name.startswith(".") and e.name.lower() not in _LITTER]
