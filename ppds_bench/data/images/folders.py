"""A folder with one subfolder of images for each class."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.data.images import decoding, pictures
from ppds_bench.data.images.decoding import Images, Listing, Mode, Size

_LITTER = ("thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir", "__pycache__")
_DOCUMENTS = (
    *(".txt", ".md", ".csv", ".tsv", ".json", ".xml", ".yaml", ".yml", ".html", ".log"),
    *(".xmp", ".aae", ".xlsx", ".docx", ".py", ".ipynb", ".zip"),
)
"""Skipped and reported. Any other file may be a record, so it must open as an image."""
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}


def read(path: Path, *, size: Size | None, mode: Mode) -> Images:
    """The images, as `.x` in [0, 1], and each one's class name, as `.labels`."""
    return decoding.from_files(listing(path), size=size, mode=mode)


def listing(path: Path) -> Listing:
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
    found, seen = Listing([], [], loose), {path.resolve()}
    for folder in classes:
        before, name = len(found.files), unicodedata.normalize("NFC", folder.name)
        for file in _files(folder, seen):
            if _is_document(file):
                found.skipped.append(file)
            else:
                found.files.append(file)
                found.labels.append(name)
                decoding.check_count(len(found.files))
        if len(found.files) == before:
            raise UsageError(f"The class folder {folder} has no images. Fill it, or remove it.")
    return found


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
