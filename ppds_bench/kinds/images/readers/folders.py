"""Reads a folder of class folders, of splits, or of images with a metadata.csv."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.data import sheets
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import image_files, labels, manifest, splits
from ppds_bench.kinds.images.readers.columns import NoLabelsError
from ppds_bench.kinds.images.readers.raw_images import RawImages, check_count

_LITTER = ("thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir", "__pycache__")
_DOCUMENTS = (
    *(".txt", ".md", ".csv", ".tsv", ".json", ".xml", ".yaml", ".yml", ".html", ".log"),
    *(".xmp", ".aae", ".xlsx", ".docx", ".py", ".ipynb", ".zip"),
)
"""Skipped and reported. Any other file may be a record, so it must open as an image."""
_DOCUMENT_NAMES = ("readme", "license", image_files.DICOM_INDEX)
_METADATA = "metadata.csv"


def listing(path: Path, options: ImageOptions) -> splits.Parts:
    """The folder's images by split. A class has every image below its folder, however deep.

    A layout holds for all of the images or is refused, so no image decides how another is read.
    """
    if listed := _by_metadata(path, options):
        return listed
    folders, loose = _entries(path)
    _require_class_folders(path, folders, loose)
    undeclared = [folder for folder in folders if _label(folder) not in (options.classes or ())]
    in_doubt = any(splits.mentioned(folder.name) for folder in undeclared)
    if in_doubt and (by_split := _split_folders(path, folders)):
        return {split: _split(folder, options) for split, folder in by_split.items()}
    if undeclared == folders:
        _refuse_other_level(path, folders, options)
    return _classes(path, folders, loose, options)


def _require_class_folders(path: Path, folders: list[Path], loose: list[Path]) -> None:
    """Refuse a folder that has no subfolders, or has an image outside them."""
    if not folders:
        tables = [file for file in loose if file.suffix.lower() in sheets.SUFFIXES]
        example = f", such as {tables[0]}" if tables else ""
        raise UsageError(
            f"{path} has no class folders. Put each class's images in a subfolder, or name a list "
            f"of files and labels{example}."
        )
    for file in loose:
        if image_files.is_image(file):
            raise UsageError(f"{file} is in no class folder. Move it into one, or remove it.")


def _by_metadata(path: Path, options: ImageOptions) -> splits.Parts | None:
    """The images that a Hugging Face metadata.csv lists, or None if class folders are to be read.

    Beside class folders, a list without labels is a document.
    """
    if not (table := path / _METADATA).is_file():
        return None
    if (options.unit or "").lower() in ("folder", "prefix"):
        return None
    try:
        parts = manifest.listing(table, options)
    except NoLabelsError:
        if len(_entries(path)[0]) < 2:
            raise
        return None
    listed = {os.path.realpath(str(file)) for part in parts.values() for file in part.images}
    for file in _files(path, set()):
        if os.path.realpath(file) not in listed and image_files.is_image(file):
            raise UsageError(
                f"{table} has no row for {file}. Add one; or name that list itself, to read only "
                "its rows; or rename it, to read class folders."
            )
    return parts


def _split_folders(path: Path, folders: list[Path]) -> dict[str, Path]:
    """The subfolder of each split, or nothing if the subfolders are classes.

    A class may be called `train` or `test tube`, but it holds images and not class folders.
    """
    likely = [folder for folder in folders if splits.mentioned(folder.name)]
    deep = [folder for folder in likely if _holds_classes(folder)]
    by_split = {splits.mentioned(folder.name) or "": folder for folder in likely}
    if len(by_split) == len(folders) > 1 and splits.TRAIN in by_split:
        return by_split
    if deep or sum(bool(splits.split_named(folder.name)) for folder in folders) > 1:
        train, test = by_split.get(splits.TRAIN, likely[0]), by_split.get(splits.TEST)
        both = f"--train {train}" + (f" --test {test}" if test and test != train else "")
        raise UsageError(
            f"{path} holds splits, not classes. Name the folder that holds the class folders, as "
            f"in {both}. If these are the classes, declare them: {_declaration(folders)}"
        )
    return {}


def _holds_classes(folder: Path) -> bool:
    """Whether a folder whose name mentions a split has class folders or a list of images."""
    fewest = 1 if splits.split_named(folder.name) else 2
    return len(_inner(folder)) >= fewest or (folder / _METADATA).is_file()


def _split(folder: Path, options: ImageOptions) -> RawImages:
    """The images in one split's folder."""
    if not _entries(folder)[0] and not (folder / _METADATA).is_file():
        raise UsageError(
            f"{folder.parent} holds splits, not classes, and {folder.name} has no class folders. "
            "Name a split that has them, or a list of files and labels. If these are the classes, "
            f"declare them: {_declaration(_entries(folder.parent)[0])}"
        )
    parts = listing(folder, options)
    if splits.WHOLE not in parts and list(parts) != [splits.mentioned(folder.name)]:
        raise UsageError(f"{folder} is a split that holds splits. Name the folder that you mean.")
    return parts.popitem()[1]


def _refuse_other_level(path: Path, folders: list[Path], options: ImageOptions) -> None:
    """Refuse sites, folds or a wrapping folder above the classes, which would pass for them."""
    inner = [sorted(map(_label, _inner(folder))) for folder in folders]
    of_people = (options.unit or "").lower() == "folder"
    if of_people or len(inner[0]) < 2 or any(names != inner[0] for names in inner):
        return
    if len(folders) == 1:
        raise UsageError(
            f"{path} holds one folder, which holds others. Name that one: {folders[0]}. "
            f"If it is a class, declare it: {_declaration(folders)}"
        )
    if not any(map(splits.split_named, inner[0])):
        raise UsageError(
            f"Every folder in {path} holds the same folders ({', '.join(inner[0][:5])}), so either "
            f"level could be the classes. For the inner ones, name one folder, such as "
            f"{folders[0]}, or list the files in a CSV. For the outer ones, declare them: "
            f"{_declaration(folders)}"
        )


def _classes(
    path: Path, folders: list[Path], loose: list[Path], options: ImageOptions
) -> splits.Parts:
    """The images of the class folders, by split if those have a subfolder for each."""
    files: list[Path] = []
    notes = [
        f"Warning. {file} lists a disc, whose folders are seldom classes. Check that these are."
        for file in loose
        if file.name.lower() == image_files.DICOM_INDEX
    ]
    names, people, parts, seen = [], [], [], {path.resolve()}
    for folder in folders:
        before, name = len(files), _label(folder)
        for file in _files(folder, seen):
            if _is_document(file):
                loose.append(file)
                continue
            first, *rest = file.parts[len(folder.parts) :]
            split = first if rest and splits.split_named(first) else ""
            files.append(file)
            names.append(name)
            parts.append(split)
            if options.unit:
                people.append(_person(file, folder / split, options.unit))
            check_count(len(files))
        if len(files) == before:
            notes.append(f"Warning. The class folder {folder} has no images.")
    if not files:
        raise UsageError(f"The class folders of {path} have no images. Fill them.")
    _require_all_or_none_in_splits(files, parts)
    found = splits.by_record(path, RawImages(files, names, people if options.unit else None), parts)
    first = next(iter(found))
    return found | {first: replace(found[first], skipped=loose).noting(*notes)}


def _require_all_or_none_in_splits(files: list[Path], parts: list[str]) -> None:
    """Refuse class folders in which only some images lie in a split's subfolder."""
    if any(parts) and "" in parts:
        inside = next(file for file, part in zip(files, parts, strict=True) if part)
        raise UsageError(
            f"{inside} is in a split's folder, and {files[parts.index('')]} is not. "
            "Put every image in one, or rename that folder."
        )


def _label(folder: Path) -> str:
    return unicodedata.normalize("NFC", folder.name)


def _declaration(folders: list[Path]) -> str:
    return labels.declaration(map(_label, folders))


def _entries(folder: Path) -> tuple[list[Path], list[Path]]:
    """The folder's visible subfolders, and its visible files."""
    entries = _visible(folder)
    return [Path(e) for e in entries if e.is_dir()], [Path(e) for e in entries if not e.is_dir()]


def _inner(folder: Path) -> list[Path]:
    """The folder's subfolders, or none if it holds an image directly."""
    entries = _visible(folder)
    if any(image_files.is_image(Path(entry)) for entry in entries):
        return []
    return [Path(entry) for entry in entries if entry.is_dir()]


def _person(file: Path, folder: Path, unit: str) -> str:
    """The id of the person in an image, from its tag, its subfolder or its name's prefix."""
    if image_files.asks_for_patient_id(unit):
        return image_files.patient_id(file)
    first, *rest = file.relative_to(folder).parts
    if unit.lower() == "folder":
        if not rest:
            raise UsageError(f"{file} is in no person's folder. Move it to {folder.name}/PERSON/.")
        return first
    if unit.lower() != "prefix":
        raise UsageError(
            f"Class folders have no column {unit!r}. Use data.unit=folder for "
            "CLASS/PERSON/scan.png, data.unit=prefix for CLASS/PERSON_scan.png, or "
            "data.unit=PatientID for DICOM files."
        )
    if not (person := file.name.partition("_")[0]) or person == file.name:
        raise UsageError(f"{file} does not start with a person's id and an underscore. Rename it.")
    return person


def _is_document(file: Path) -> bool:
    suffix = file.suffix.lower()
    return suffix in _DOCUMENTS if suffix else file.name.lower() in _DOCUMENT_NAMES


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
