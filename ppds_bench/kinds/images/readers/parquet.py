"""Reads images from Parquet files, as Hugging Face keeps a dataset."""

import json
from collections import defaultdict
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from ppds_bench.core import UsageError
from ppds_bench.data.sheets import PARQUET, find_column
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import labels, splits
from ppds_bench.kinds.images.readers.pictures import Packed
from ppds_bench.kinds.images.readers.raw_images import RawImages, check_count

MAX_BYTES = 2**33
_LABELS = ("label", "labels", "class", "target", "y")


def files_in(path: Path) -> list[Path]:
    """The path if it is a Parquet file, or else the Parquet files of images in or just below it."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in PARQUET else []
    inner = [folder for folder in sorted(path.glob("[!._]*/")) if folder.is_dir()]
    held = {
        folder: files
        for folder in (path, *inner)
        if (files := sorted(f for f in folder.glob("[!.]*.[pP]*") if f.suffix.lower() in PARQUET))
        and holds_images(files[0])
    }
    if all(splits.split_named(folder.name) for folder in held.keys() - {path}) or len(held) == 1:
        return [file for files in held.values() for file in files]
    raise UsageError(f"{path} holds several datasets. Name one, such as {list(held)[-1]}.")


def holds_images(file: Path) -> bool:
    try:
        return bool(_image_columns(parquet.read_schema(file)))
    except (pa.ArrowException, OSError):
        raise _damaged(file) from None


def listing(path: Path, files: list[Path], options: ImageOptions) -> splits.Parts:
    """The files' images by split. In a folder, a file's name or its folder's gives the split."""
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES >> 30} GB. Use a part of it.")
    by_split = defaultdict(list)
    for file in files:
        split = splits.mentioned(file.stem) or splits.split_named(file.parent.name)
        by_split[split if split and path.is_dir() else splits.WHOLE].append(file)
    if splits.WHOLE in by_split and len(by_split) > 1:
        raise UsageError(f"{by_split[splits.WHOLE][0]} names no split, but others do. Rename it.")
    if list(by_split) == [splits.split_named(path.name)]:
        return {splits.WHOLE: read(files, options)}
    return {split: read(split_files, options) for split, split_files in by_split.items()}


def read(files: list[Path], reading: ImageOptions) -> RawImages:
    images: list[Packed] = []
    names: list[str] = []
    people: list[str] = []
    for file in files:
        try:
            source = parquet.ParquetFile(file)
            check_count(len(images) + source.metadata.num_rows)
            rows = source.read()
        except (pa.ArrowException, OSError):
            raise _damaged(file) from None
        images += _images(file, rows, reading)
        names += _labels(file, rows, reading)
        if reading.unit:
            people += _texts(
                file, rows, find_column(rows.column_names, reading.unit, str(file), "data.unit")
            )
    if not images:
        raise UsageError(f"{files[0]} has no rows. Add a row for each image.")
    header = tuple(rows.column_names)
    return RawImages(images, names, people or None, lists=tuple(files), column_names=header)


def _damaged(file: Path) -> UsageError:
    return UsageError(f"{file} is damaged, or is not a Parquet file. Save it again.")


def _image_columns(schema: pa.Schema) -> list[str]:
    def is_image(kind: pa.DataType) -> bool:
        if pa.types.is_struct(kind):
            return kind.get_field_index("bytes") >= 0
        return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))

    return [field.name for field in schema if is_image(field.type)]


def _one(file: Path, rows: pa.Table, likely: list[str], typed: str | None, setting: str) -> str:
    if typed:
        return find_column(rows.column_names, typed, str(file), setting)
    if len(likely) != 1:
        listed = ", ".join(likely or rows.column_names)
        raise UsageError(f"{file} has the columns {listed}. Choose with {setting}=NAME.")
    return likely[0]


def _images(file: Path, rows: pa.Table, options: ImageOptions) -> list[Packed]:
    name = _one(file, rows, _image_columns(rows.schema), options.path_column, "data.path_column")
    images = []
    for number, cell in enumerate(rows[name].to_pylist(), 1):
        content = cell.get("bytes") if isinstance(cell, dict) else cell
        if not isinstance(content, bytes):
            raise UsageError(
                f"{file}, row {number}: {name!r} holds no image. Embed it, or remove the row."
            )
        images.append(Packed(f"{file}, row {number}", content))
    return images


def _labels(file: Path, rows: pa.Table, options: ImageOptions) -> list[str]:
    """Each row's label, by name if the metadata names the classes. Then -1 is no label."""
    try:
        features = json.loads((rows.schema.metadata or {})[b"huggingface"])["info"]["features"]
        classes = {key: list(spec["names"]) for key, spec in features.items() if "names" in spec}
    except (KeyError, ValueError, TypeError, AttributeError):
        classes = {}
    usual = [name for name in rows.column_names if name.lower() in _LABELS]
    name = _one(file, rows, usual or list(classes), options.label_column, "data.label_column")
    texts = _texts(file, rows, name)
    if name not in classes:
        return labels.from_table(file, texts, options.classes)
    known = {str(number): labels.tidy(str(text)) for number, text in enumerate(classes[name])}
    for number, text in enumerate(texts, 1):
        if text not in known:
            raise UsageError(
                f"{file}, row {number}: {text} is no class of {name!r}. Label it, or remove it."
            )
    return [known[text] for text in texts]


def _texts(file: Path, rows: pa.Table, name: str) -> list[str]:
    if pa.types.is_nested(rows[name].type):
        raise UsageError(
            f"{file}, column {name!r} holds lists or records. Give each row one value."
        )
    texts = ["" if cell is None else labels.tidy(str(cell)) for cell in rows[name].to_pylist()]
    for number, text in enumerate(texts, 1):
        if text.lower() in ("", "nan"):
            raise UsageError(
                f"{file}, row {number}: {name!r} is missing. Fill it, or remove the row."
            )
    return texts
