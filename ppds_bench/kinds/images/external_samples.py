"""Reads synthetic images that other code made, as records in a dataset's schema.

The same images get the same scores in every form. To that end the classes are interleaved, and
pixels that all lie on 8-bit levels are put exactly on them.
"""

from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records, Schema, UsageError
from ppds_bench.core.names import in_order
from ppds_bench.data import sheets
from ppds_bench.data.reader import ExternalSamples, Numbering
from ppds_bench.kinds.images import exact_summary
from ppds_bench.kinds.images.exact_histograms import ExactHistograms
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import arrays, finding, npz, splits
from ppds_bench.kinds.images.readers.arrays import Arrays
from ppds_bench.kinds.images.readers.labels import look_alike_key, tidy
from ppds_bench.kinds.images.user_images import ImageUnits

_ALIASES = {"t-shirt/top": "T-shirt", "t-shirt_top": "T-shirt", "t-shirt-top": "T-shirt"}
"""torchvision's names for built-in classes, and what they become in a folder's name."""


def read(samples: ExternalSamples, schema: Schema) -> tuple[Records, list[str]]:
    """The records, and how they were read."""
    if samples.numbering not in (None, *get_args(Numbering)):
        choices = ", ".join(get_args(Numbering))
        raise UsageError(f"Unknown labels {samples.numbering!r}. Choose from: {choices}.")
    found = _arrays(samples, schema)
    numbering = "names" if found.named else samples.numbering
    y, note = _indices(samples.name, found.labels, schema.classes, numbering)
    if len(y) < schema.n_classes:
        raise UsageError(
            f"{samples.name} has {len(y)} images for {schema.n_classes} classes. Give more."
        )
    order, pixels = _interleaved(y), found.x.reshape(len(y), -1)
    for start in range(0, schema.features, 64):  # In place, as the images may fill the memory.
        pixels[:, start : start + 64] = pixels[order, start : start + 64]
    return Records(found.x, y[order]), [*found.notes, note]


def _arrays(samples: ExternalSamples, schema: Schema) -> Arrays:
    """The images of an .npz, of class folders, of a table, or of a pair of arrays."""
    given, layout, pixel_range = samples.given, samples.layout, samples.pixel_range
    if not isinstance(given, Path):
        return arrays.convert(*given, layout=layout, pixel_range=pixel_range, shape=schema.shape)
    is_table = given.suffix.lower() in sheets.SUFFIXES + sheets.PARQUET
    if not given.is_dir() and not is_table:
        return npz.read(
            given,
            layout=layout,
            pixel_range=pixel_range,
            shape=schema.shape,
            numbering=samples.numbering,
        )
    if layout:
        raise UsageError("Image files and tables state their own layout. Drop that option.")
    found = splits.training(given, finding.parts_of(given, ImageOptions(classes=schema.classes)))
    part, rows = ImageUnits(found, distinct=False), np.arange(len(found.labels))
    ranges = exact_summary.ranges_of(ExactHistograms(part, part.rows), pixel_range, 0)
    channels, height, width = schema.shape
    mode = "grey" if channels == 1 else "rgb"
    source = "a table" if found.lists else "class folders"
    notes = [f"{len(rows):,} images in {source}, as {mode}"]
    notes += [note[0].lower() + note[1:-1] for note in found.notes]
    if resized := (part.survey.shapes[:, 1:] != (height, width)).any(1).sum():
        notes.append(f"{resized:,} of {len(rows):,} images were resized to {height} × {width}")
    if found.skipped:
        notes.append(f"{len(found.skipped):,} other files left out, as {found.skipped[0]}")
    x = part.survey.converted(rows, schema.shape, ranges)
    return Arrays(x, np.array(found.labels), tuple(notes))


def _interleaved(y: NDArray[np.int64]) -> NDArray[np.intp]:
    """Rows in an order that spreads each class evenly, and keeps the order within it.

    A file sorted by class then scores like one that is not, whatever part of it a metric reads.
    """
    places = np.empty(len(y))
    for label, count in zip(*np.unique(y, return_counts=True), strict=True):
        places[y == label] = np.arange(count) / count
    return np.lexsort((y, places))


def copies(samples: Records, real: Records) -> int:
    """How many of the real images are among the samples, to 8 bits. A blank one shows nothing."""

    def hashes(x: NDArray[np.float32]) -> set[int]:
        levels = (np.rint(255 * image).astype(np.uint8) for image in x)
        return {hash(image.tobytes()) for image in levels if image.min() < image.max()}

    return len(hashes(samples.x) & hashes(real.x))


def _indices(
    name: str, labels: NDArray[Any], classes: tuple[str, ...], numbering: Numbering | None
) -> tuple[NDArray[np.int64], str]:
    """Each label's class index, and a phrase on whether labels were read as names or positions."""
    values, rows = np.unique(labels, return_inverse=True)
    texts = [tidy(str(value)) for value in values]
    orders = {"positions": classes, "text-order": tuple(sorted(classes))}
    meanings = _meanings(texts, classes, orders)
    if numbering:
        meanings = {numbering: meanings[numbering]}
    elif labels.dtype.kind != "i" and -1 not in meanings["names"]:
        meanings = {"names": meanings["names"]}
    elif classes != in_order(classes):  # Such a dataset numbers its classes, and has no folders.
        del meanings["text-order"]
    fitting = {way: found for way, found in meanings.items() if -1 not in found}
    how = {way: f"counted from 0 along {_listed(order)}" for way, order in orders.items()}
    how["names"] = "matched to the classes by name"
    if not fitting:
        nearest = min(meanings.values(), key=lambda found: found.count(-1))
        raise UsageError(
            f"{name} has the label {texts[nearest.index(-1)]!r}, which is no class of the dataset. "
            f"Use 0 to {len(classes) - 1}, or the names: {_listed(classes)}."
        )
    distinct = {tuple(found): way for way, found in reversed(fitting.items())}
    if len(distinct) > 1:
        how["text-order"] += ", as torchvision's ImageFolder does"
        choices = (f"\n  --labels {way}: {how[way]}" for way in fitting if way in distinct.values())
        raise arrays.AmbiguousError(
            f"{name} has labels that could be the names or the positions of the classes, in more "
            "than one way.",
            f"Save the names as text, or say which:{''.join(choices)}",
        )
    found, way = distinct.popitem()
    return np.array(found, np.int64)[rows], how[way]


def _meanings(
    texts: list[str], classes: tuple[str, ...], orders: dict[str, tuple[str, ...]]
) -> dict[str, list[int]]:
    """Each label's class index, or -1: read as a name, and as a position in each order."""
    places = {known: index for index, known in enumerate(classes)}
    meanings = {"names": [_place(text, places) for text in texts]}
    for way, order in orders.items():
        counted = {str(index): places[known] for index, known in enumerate(order)}
        meanings[way] = [counted.get(text, -1) for text in texts]
    return meanings


def _place(text: str, places: dict[str, int]) -> int:
    """The index of the class with this name, or else of the only look-alike, or else -1."""
    if text in places or text.isdigit():
        return places.get(text, -1)
    wanted = look_alike_key(_ALIASES.get(text.lower(), text))
    alike = [index for known, index in places.items() if look_alike_key(known) == wanted]
    return alike[0] if len(alike) == 1 else -1


def _listed(classes: tuple[str, ...]) -> str:
    return ", ".join(classes[:12]) + (", …" if len(classes) > 12 else "")
