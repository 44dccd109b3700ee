"""Measures each image separately: its hash, its size, its colour and its range of values."""

import hashlib
import math
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.facts import Range
from ppds_bench.kinds.images.readers import image_files, pictures
from ppds_bench.kinds.images.readers.raw_images import RawImages

DEFAULT_SIDE = 32
"""Unless a size is asked for, larger images shrink to this: noise drowns finer detail, and the
methods' default schedules are sized for it."""
KINDS = ("byte", "widened", "integer", "float")
"""Of pixel values. `widened` is an 8-bit image that was saved with 16 bits."""
RANGES: dict[str, tuple[Range, ...]] = {
    "integer": tuple((0, 2**bits - 1) for bits in (8, 10, 12, 14, 16)),
    "float": ((0, 1), (-1, 1), (0, 255)),
}
"""A deep image votes for the first of these that holds it, or else for one past the last."""
USUAL: dict[str, Range] = dict(zip(KINDS, [(0, 255), (0, 65535), (0, 65535), (0, 1)], strict=True))
SCALED = -1
"""In place of a kind, for a file that says what black and white are. No range applies to it."""

_SLACK = 1e-3
_KEPT_BYTES = 2**30
"""Decoded files are kept for their conversion, while each takes its even share of this."""
_PHOTO_BYTES = 2**15
"""From this file size on, decoding takes longer than Python's share, and so threads help."""
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class ImageStatistics:
    def __init__(self, found: RawImages) -> None:
        self.found, count = found, len(found.labels)
        self.words = np.empty((count, 4), np.uint64)
        """The SHA-256 of each image's values, as they were saved."""
        self.shapes = np.empty((count, 3), np.int64)
        """One channel, unless the image has colour."""
        self.kinds = np.empty(count, np.int64)
        self.extremes = np.empty((count, 2))
        self._negative = np.zeros(count, bool)
        self._scaled = np.zeros(count, bool)
        self._kept: dict[int, NDArray[Any]] = {}
        self._each(self._look, range(count))

    @property
    def is_array(self) -> bool:
        return not isinstance(self.found.images, list)

    def fitted_sides(self) -> NDArray[np.int64]:
        """Each image's height and width, scaled to fit the default side."""
        sides = self.shapes[:, 1:]
        scale = np.minimum(DEFAULT_SIDE / sides.max(1, keepdims=True), 1)
        return np.maximum(np.rint(sides * scale), 1).astype(np.int64)

    def range_votes(self, kind: str) -> NDArray[np.int64]:
        """Each image's place in `RANGES[kind]`, or -1 if it is of another kind."""
        least, most = self.extremes.T
        slack = _SLACK if kind == "float" else 0.0
        holds = [(low - slack <= least) & (most <= high + slack) for low, high in RANGES[kind]]
        votes = np.argmax([*holds, np.ones(len(least), bool)], axis=0)
        return np.where(self.kinds == KINDS.index(kind), votes, -1)

    def levels(self, rows: NDArray[np.intp], ranges: dict[str, Range]) -> NDArray[np.float64]:
        """The lowest and the highest value of each image's range."""
        own = (0, pictures.SCALED_WHITE)
        kinds = self.kinds[rows]
        found = [own if kind == SCALED else ranges[KINDS[kind]] for kind in kinds]
        return np.array(found, np.float64).reshape(-1, 2)

    def converted(
        self, rows: NDArray[np.intp], shape: tuple[int, ...], ranges: dict[str, Range]
    ) -> NDArray[np.float32]:
        """These images in [0, 1] and in `shape`. Each is clipped, and then resized, separately."""
        x = np.empty((len(rows), *shape), np.float32)
        spans = self.levels(rows, ranges).tolist()

        def convert(place: int) -> None:
            row = rows[place]
            black, white = spans[place]
            levels = (white, black) if self._negative[row] else (black, white)
            x[place] = _converted(self._values(row), shape, levels)

        self._each(convert, range(len(rows)))
        return x

    def _each(self, work: Callable[[int], None], places: Iterable[int]) -> None:
        files = self.found.images if isinstance(self.found.images, list) else []
        if any(pictures.size_of(f) > _PHOTO_BYTES for f in files[:: len(files) // 9 + 1]):
            # Threads share their warning filters, so one could undo what a decoder has silenced.
            with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(4) as pool:
                list(pool.map(work, places))
        else:
            for place in places:
                work(place)

    def _values(self, row: int) -> NDArray[Any]:
        if row in self._kept:
            return self._kept[row]
        images = self.found.images
        if isinstance(images, list):
            values, self._negative[row], self._scaled[row] = image_files.decode(images[row])
        else:
            values = images[row]
        return values[:1] if len(values) == 3 and (values == values[0]).all() else values

    def _look(self, row: int) -> None:
        """Measure one image, and record its hash, shape, kind of value and extremes."""
        values = self._values(row)
        least, most = float(values.min()), float(values.max())
        if not math.isfinite(least + most):
            name = f"Image {row} (counting from 0)" if self.is_array else self.found.images[row]
            raise UsageError(f"{name} has NaN or infinite pixels. Mend or remove it.")
        if values.dtype == np.uint8:
            kind = "byte"
        elif values.dtype.kind == "f":
            kind = "float"
        elif not self.is_array and least >= 0 and not (values % 257).any():
            kind = "widened"
        else:
            kind = "integer"
        content = hashlib.sha256(f"{values.dtype.str}{values.shape}".encode())
        content.update(np.ascontiguousarray(values).data)
        content.update(b"negative" if self._negative[row] else b"")
        self.words[row] = np.frombuffer(content.digest(), ">u8")
        self.shapes[row] = values.shape
        self.kinds[row] = SCALED if self._scaled[row] else KINDS.index(kind)
        self.extremes[row] = least, most
        if not self.is_array and values.nbytes * len(self.words) <= _KEPT_BYTES:
            self._kept[row] = values


def _converted(values: NDArray[Any], shape: tuple[int, ...], levels: Range) -> NDArray[np.float32]:
    """One image scaled to [0, 1] and resized by averaging. Without colour it has one channel."""
    (channels, height, width), (black, white) = shape, levels

    def resized(planes: NDArray[Any]) -> NDArray[Any]:
        if planes.shape[1:] == (height, width):
            return planes
        images = (Image.fromarray(np.ascontiguousarray(plane)) for plane in planes)
        return np.array([image.resize((width, height), Image.Resampling.BOX) for image in images])

    if values.dtype == np.uint8 and (black, white) == USUAL["byte"]:
        values = resized(values)  # A photograph is far quicker to shrink as bytes.
    unit = ((values.astype(np.float64) - black) / (white - black)).clip(0, 1).astype(np.float32)
    if channels < len(unit):
        unit = np.tensordot(_LUMA, unit, 1)[None]
    return resized(unit).clip(0, 1)
