"""Synthetic images that other code made → records in a dataset's schema."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records, Schema, UsageError
from ppds_bench.data.images import appraisal
from ppds_bench.data.images.own import Part
from ppds_bench.data.images.reading import arrays, folders, npz
from ppds_bench.data.images.reading.arrays import Arrays, Layout
from ppds_bench.data.images.tallies import Tallies


@dataclass(frozen=True)
class Samples:
    given: Path | tuple[NDArray[Any], NDArray[Any]]
    """An .npz, a folder of class folders, or the images and their labels."""
    layout: Layout | None = None
    pixel_range: tuple[float, float] | None = None

    @property
    def name(self) -> str:
        return str(self.given) if isinstance(self.given, Path) else "The array"

    def read(self, schema: Schema) -> tuple[Records, list[str]]:
        """The records, and how they were read."""
        found = self._arrays(schema)
        y, note = _indices(self.name, found.labels, schema.classes)
        if len(y) < schema.n_classes:
            raise UsageError(
                f"{self.name} has {len(y)} images for {schema.n_classes} classes. Give more."
            )
        order, pixels = _interleaved(y), found.x.reshape(len(y), -1)
        for start in range(0, schema.features, 64):  # In place, as the images may fill the memory.
            pixels[:, start : start + 64] = pixels[order, start : start + 64]
        return Records(found.x, y[order]), [*found.notes, note]

    def _arrays(self, schema: Schema) -> Arrays:
        options: dict[str, Any] = {"layout": self.layout, "pixel_range": self.pixel_range}
        if not isinstance(self.given, Path):
            return arrays.convert(*self.given, shape=schema.shape, **options)
        if not self.given.is_dir():
            return npz.read(self.given, shape=schema.shape, **options)
        if self.layout:
            raise UsageError("Image files state their own layout. Drop that option.")
        found = folders.listing(self.given)
        part, rows = Part(found, distinct=False), np.arange(len(found.labels))
        ranges = appraisal.ranges_of(Tallies(part, part.rows), self.pixel_range, 0)
        channels, height, width = schema.shape
        mode = "grey" if channels == 1 else "rgb"
        notes = [f"{len(rows):,} images in class folders, as {mode}"]
        if resized := (part.survey.shapes[:, 1:] != (height, width)).any(1).sum():
            notes.append(f"{resized:,} of {len(rows):,} images were resized to {height} × {width}")
        if found.skipped:
            notes.append(f"{len(found.skipped):,} other files left out, as {found.skipped[0]}")
        x = part.survey.converted(rows, schema.shape, ranges)
        return Arrays(x, np.array(found.labels), tuple(notes))


def parse_range(text: str) -> tuple[float, float]:
    try:
        black, white = map(float, text.split(":"))
    except ValueError:
        raise UsageError(f"Cannot read --range {text}. Write BLACK:WHITE, such as -1:1.") from None
    return black, white


def _interleaved(y: NDArray[np.int64]) -> NDArray[np.intp]:
    """Rows in an order that spreads each class evenly, and keeps the order within it.

    A file sorted by class then scores like one that is not, whatever part of it a metric reads.
    """
    places = np.empty(len(y))
    for label, count in zip(*np.unique(y, return_counts=True), strict=True):
        places[y == label] = np.arange(count) / count
    return np.lexsort((y, places))


def _indices(
    name: str, labels: NDArray[Any], classes: tuple[str, ...]
) -> tuple[NDArray[np.int64], str]:
    """Labels are the classes' names, or else their positions."""
    values, rows = np.unique(labels, return_inverse=True)
    texts = [unicodedata.normalize("NFC", str(value)) for value in values]
    names = {name: index for index, name in enumerate(classes)}
    positions = {str(index): index for index in range(len(classes))}
    by_name, by_position = ([known.get(text, -1) for text in texts] for known in (names, positions))
    listed = ", ".join(classes[:12]) + ", …" * (len(classes) > 12)
    if -1 not in by_name:
        if labels.dtype.kind == "i" and -1 not in by_position and by_name != by_position:
            raise arrays.AmbiguousError(
                f"{name} has labels that could be the names or the positions of {listed}.",
                "Save the names as text.",
            )
        return np.array(by_name, np.int64)[rows], "matched to the classes by name"
    if -1 not in by_position:
        return np.array(by_position, np.int64)[rows], f"counted from 0 along {listed}"
    nearer = min(by_name, by_position, key=lambda found: found.count(-1))
    raise UsageError(
        f"{name} has the label {texts[nearer.index(-1)]!r}, which is no class of the dataset. "
        f"Use 0 to {len(classes) - 1}, or the names: {listed}."
    )
