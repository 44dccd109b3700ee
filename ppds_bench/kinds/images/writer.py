"""Writes synthetic images to files."""

import hashlib
import re
import shutil
import tempfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.arrays import read_arrays
from ppds_bench.data.reader import ExternalSamples
from ppds_bench.data.writer import ARRAYS, Destination, Writer, labels_of
from ppds_bench.kinds.images.preview import PICTURE_ROWS, class_columns

_PICTURE, _FOLDER = "samples.png", "samples"
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[. ]|[. ]$')
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|", re.IGNORECASE)
"""Names that Windows reserves, and the empty one."""
_LONGEST = 60


class ImageWriter(Writer):
    formats, folder_formats = ("npz", "png"), ("png",)
    previews = {"picture": _PICTURE}  # noqa: RUF012

    def write(self, batches: Iterable[Records], schema: Schema, out: Destination) -> list[int]:
        if out.format == "png":
            return write_pngs(batches, schema.classes, out.path)
        with tempfile.TemporaryDirectory(dir=out.path.parent) as scratch:
            counts: list[int] = write(batches, schema, Path(scratch), out.labels)["class_counts"]
            Path(scratch, ARRAYS).rename(out.path)
        return counts

    def store(self, batches: Iterable[Records], schema: Schema, folder: Path) -> Json:
        return write(batches, schema, folder)

    def export(
        self, records: Records, schema: Schema, folder: Path, file_format: str | None
    ) -> dict[str, str]:
        write([records], schema, folder, labels_of(schema.classes))
        if file_format != "png":
            return {"samples": ARRAYS, "picture": _PICTURE}
        (folder / ARRAYS).unlink()
        write_pngs([records], schema.classes, folder / _FOLDER)
        return {"samples": _FOLDER, "picture": _PICTURE}

    def manifest(self, fitted: Mapping[str, Any]) -> Json:
        return {"ranges": dict(fitted["facts"]["ranges"]) if fitted["facts"] else None}

    def is_valid_schema(self, schema: Schema) -> bool:
        return len(schema.shape) == 3 and bool(schema.classes)

    def exported_samples(
        self, verified: Callable[[str], Path], export: Path, schema: Schema, labels: Sequence[int]
    ) -> ExternalSamples:
        from ppds_bench.kinds.images import external_samples

        if (export / _FOLDER).is_dir():
            by_folder = replace(schema, classes=tuple(folder_names(schema.classes)))
            records, _ = external_samples.read(ExternalSamples(verified(_FOLDER)), by_folder)
            x, places = records.x, records.y.tolist()
        else:
            arrays = read_arrays(verified(ARRAYS), ("x", "y"))
            x, places = arrays["x"], [labels.index(label) for label in arrays["y"].tolist()]
        return ExternalSamples((x, np.array(schema.classes)[places]), "channels-first", (0, 1))


def write(
    batches: Iterable[Records], schema: Schema, out: Path, values: Sequence[int] | None = None
) -> dict[str, Any]:
    """Write samples.npz and samples.png, holding one batch in memory at a time.

    `values` are what `y` holds for each class, if not its place.
    """
    content, labels = hashlib.sha256(repr(schema.shape).encode()), []
    shown: list[list[np.ndarray]] = [[] for _ in schema.classes]
    varied = np.zeros(schema.n_classes, dtype=bool)
    with tempfile.TemporaryFile(dir=out) as pixels:
        for batch in batches:
            pixels.write(batch.x.data)
            content.update(batch.x.data)
            labels.append(batch.y)
            for label in np.unique(batch.y):
                images = batch.x[batch.y == label]
                shown[label] += [i.copy() for i in images[: PICTURE_ROWS - len(shown[label])]]
                varied[label] |= np.abs(images - shown[label][0]).max() > 1 / 255
        y = np.concatenate(labels)
        content.update(y.data)
        pixels.seek(0)
        with zipfile.ZipFile(out / ARRAYS, "w") as archive:
            with archive.open("x.npy", "w", force_zip64=True) as member:
                header = {"descr": "<f4", "fortran_order": False, "shape": (len(y), *schema.shape)}
                np.lib.format.write_array_header_1_0(member, header)
                shutil.copyfileobj(pixels, member, 2**22)
            with archive.open("y.npy", "w") as member:
                np.lib.format.write_array(member, np.array(values)[y] if values else y)
            with archive.open("classes.npy", "w") as member:
                np.lib.format.write_array(member, np.array(schema.classes))
    class_columns(shown, schema.shape).save(out / _PICTURE)
    counts = np.bincount(y, minlength=schema.n_classes)
    return {
        "digest": content.hexdigest(),
        "class_counts": counts.tolist(),
        "warnings": _collapse(schema, counts, varied),
    }


def _collapse(schema: Schema, counts: np.ndarray, varied: np.ndarray) -> list[str]:
    signs = {
        "there is no sample of class": counts == 0,
        "the images are constant within class": (counts > 1) & ~varied,
    }
    return [
        f"Collapse: {sign} {', '.join(np.array(schema.classes)[classes])}."
        for sign, classes in signs.items()
        if classes.any()
    ]


def folder_names(classes: Sequence[str]) -> list[str]:
    """A folder name for each class that any file system takes. If two clash, all are numbered."""
    names = [_UNSAFE.sub("_", name[:_LONGEST]) for name in classes]
    distinct = {unicodedata.normalize("NFKC", name).casefold() for name in names}
    if len(distinct) < len(names) or any(_DEVICES.fullmatch(name) for name in names):
        return [f"{index}_{name}" for index, name in enumerate(names)]
    return names


def write_pngs(batches: Iterable[Records], classes: Sequence[str], out: Path) -> list[int]:
    """Write class folders of 8-bit images, and return how many each class has."""
    folders, counts = [out / name for name in folder_names(classes)], [0] * len(classes)
    for batch in batches:
        for image, label in zip(batch.x, batch.y, strict=True):
            pixels = np.rint(255 * image.clip(0, 1)).astype(np.uint8).transpose(1, 2, 0)
            if not counts[label]:
                folders[label].mkdir(parents=True)
            picture = Image.fromarray(pixels[..., 0] if len(image) == 1 else pixels)
            picture.save(folders[label] / f"{counts[label]:06}.png")
            counts[label] += 1
    return counts
