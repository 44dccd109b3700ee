"""Converts arrays of images and labels to one layout and range, and refuses ambiguous ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import UsageError
from ppds_bench.data.reader import Layout
from ppds_bench.data.sheets import is_missing
from ppds_bench.kinds.images.readers.labels import tidy
from ppds_bench.kinds.images.readers.raw_images import RawImages, check_count

Shape = tuple[int, ...]

MAX_VALUES = 2**31
"""Images times pixels times channels: 8.6 GB once read."""
MAX_SIDE = 4096
CHUNK = 2**20
DIMMEST_WHITE = 32
"""Integers that all lie below this are not taken for 8-bit pixels."""
DEPTHS = (8, 10, 12, 14, 16)

PLAIN_SHAPE = (
    "Save them shaped (images, height, width) if grey, or (images, 3, height, width) with a "
    "width other than 1 or 3; or use class folders."
)

_FIRST: Layout = "channels-first"
_LAST: Layout = "channels-last"
_SLACK = 1e-3
"""How far rounding may carry a value outside its range."""


class AmbiguousError(UsageError):
    """The array can be read in two ways. `cause` says why, without naming the flag."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause


@dataclass(frozen=True, eq=False)
class Arrays:
    x: NDArray[np.float32]
    """In [0, 1], shaped (images, channels, height, width)."""
    labels: NDArray[np.int64] | NDArray[np.str_]
    notes: tuple[str, ...]
    """How the images and labels were read, one phrase each."""
    named: bool = False
    """The file itself says that the labels are the classes' names."""


@dataclass(frozen=True)
class ArrayLayout:
    """How to read an array of images."""

    shape: Shape
    layout: Layout
    note: str


def convert(
    images: NDArray[Any],
    labels: NDArray[Any],
    *,
    layout: Layout | None = None,
    pixel_range: tuple[float, float] | None = None,
    shape: Shape | None = None,
) -> Arrays:
    """Convert images and labels that are in memory, without changing the given arrays."""
    form = form_of("The array", images.shape, images.dtype, labels.shape, layout, shape)
    x = images.astype(np.float32, order="C")
    return finish("The array", x, images.dtype, form, labels, pixel_range)


def form_of(
    name: str,
    given: Shape,
    dtype: np.dtype[Any],
    labels: Shape,
    layout: Layout | None,
    expected: Shape | None,
) -> ArrayLayout:
    """Check the arrays' shapes and type, and choose their layout, before any pixel is read."""
    if layout not in (None, _FIRST, _LAST):
        raise UsageError(f"Unknown layout {layout!r}. Choose from: {_FIRST}, {_LAST}.")
    if dtype.kind not in "buif" or not 2 <= len(given) <= 4 or min(given) < 1:
        raise UsageError(
            f"{name} holds no images: it has {dtype} values shaped {given}. "
            "Give numbers, with one image along each row of the first axis."
        )
    if labels[:1] != given[:1] or len(labels) > 2:
        raise UsageError(
            f"{name} has {given[0]:,} images, but labels shaped {labels}. Give each image one."
        )
    if math.prod(given) > MAX_VALUES:
        raise UsageError(
            f"{name} is too large: {math.prod(given):,} pixel values, where the limit is "
            f"{MAX_VALUES:,}. Use fewer or smaller images."
        )
    order, shape = _layout_and_shape(name, given[1:], layout, expected)
    if max(shape) > MAX_SIDE:
        raise UsageError(f"{name} has images of {_size(shape)}. Resize them to {MAX_SIDE} or less.")
    flat = "flat" if shape[0] == 1 else f"flat, {order}"
    how = {2: flat, 3: "no channel axis", 4: order}[len(given)]
    return ArrayLayout(shape, order, f"{given[0]:,} images of {_size(shape)} ({how})")


def _layout_and_shape(
    name: str, image: Shape, layout: Layout | None, expected: Shape | None
) -> tuple[Layout, Shape]:
    """The one layout that suits an image's stored shape, and its (channels, height, width)."""
    fitting = {
        order: shape
        for order, shape in _shapes_by_layout(image, expected).items()
        if (shape == tuple(expected) if expected else shape[0] in (1, 3))
        and (layout in (None, order) or shape[0] == 1)
    }
    if not fitting:
        wanted = _size(expected) if expected else "grey or RGB images (square ones, if flat)"
        raise UsageError(
            f"{name} has images shaped {image}, which read {layout or 'in any layout'} "
            f"are not {wanted}. Reshape or resize them."
        )
    order, shape = (layout, fitting[layout]) if layout in fitting else min(fitting.items())
    if not layout and len(fitting) > 1 and (shape[0] > 1 or fitting[_LAST] != shape):
        raise AmbiguousError(
            f"{name} has images shaped {image}, whose channels could come first or last.",
            f"Add --layout {_FIRST} or --layout {_LAST}.",
        )
    return order, shape


def finish(
    name: str,
    x: NDArray[np.float32],
    dtype: np.dtype[Any],
    form: ArrayLayout,
    labels: NDArray[Any],
    pixel_range: tuple[float, float] | None,
) -> Arrays:
    """Scale `x` to [0, 1] in place, and read its labels. `dtype` is the type it was stored in."""
    labels, labels_note = labels_of(name, labels)
    x = x.reshape(len(x), *form.shape)
    least, most = float(x.min()), float(x.max())
    if not math.isfinite(least + most):
        first = next(i for i, image in enumerate(x) if not np.isfinite(image).all())
        raise UsageError(
            f"{name} has NaN or infinite pixels, first in image {first} (counting from 0). "
            "Mend or remove those images."
        )
    low, high = pixel_range or _range(name, dtype, least, most)
    if not -math.inf < low < high < math.inf:
        raise UsageError(f"The range {low:g}:{high:g} is not valid. Give black, then white: 0:255.")

    clipped, eight_bit = 0, True
    noise = 255 * 1e-3 / 2 if dtype == np.float16 else 1e-3
    for part in _chunks(x):
        unit = (part.astype(np.float64) - low) / (high - low)
        if form.layout == _LAST:
            unit = unit.reshape(-1, *form.shape[1:], form.shape[0]).transpose(0, 3, 1, 2)
        clipped += int(np.count_nonzero(np.abs(unit - 0.5) > 0.5 + _SLACK))
        part[:] = unit.clip(0, 1)
        eight_bit = eight_bit and bool(np.abs(255 * part - np.rint(255 * part)).max() < noise)
    # Trees and CNNs notice the last bit, so the same images must give the same floats in every
    # range. A trip through [-1, 1] drops only what a file in that range has lost already.
    for part in _chunks(x):
        part[:] = np.rint(255 * part) / 255 if eight_bit else (2 * part - 1 + 1) / 2

    pixels_note = f"{dtype.name} pixels in [{low:g}, {high:g}]"
    if clipped:
        pixels_note += f", with {clipped:,} of {x.size:,} values clipped to that range"
    return Arrays(x, labels, (form.note, pixels_note, labels_note))


def as_found(
    name: str,
    images: NDArray[Any],
    form: ArrayLayout,
    labels: NDArray[Any],
    people: NDArray[Any] | None,
) -> RawImages:
    """The arrays as `RawImages`, with channels first, and not copied if the layout allows."""
    check_count(len(images))
    if form.layout == _LAST:
        images = images.reshape(-1, *form.shape[1:], form.shape[0]).transpose(0, 3, 1, 2)
    images = images.reshape(-1, *form.shape)
    if images.dtype == bool:
        images = images * np.uint8(255)
    if people is None:
        return RawImages(images, texts(name, labels))
    if people.size != len(images) or (people.dtype.kind == "f" and not _whole(people)):
        raise UsageError(
            f"{name} needs one person's id, as text or a whole number, for each image."
        )
    ids = texts(name, people.ravel())
    if missing := [text for text in set(ids) if is_missing(text) or text.lower() == "none"]:
        raise UsageError(f"{name} has the person {min(missing)!r}. Give each image a person's id.")
    return RawImages(images, texts(name, labels), ids)


def texts(name: str, values: NDArray[Any]) -> list[str]:
    """Labels or ids as tidied text."""
    return [tidy(str(value)) for value in labels_of(name, values)[0].tolist()]


def _size(shape: Shape) -> str:
    colour = {1: "grey", 3: "RGB"}.get(shape[0], f"{shape[0]} channels")
    return f"{shape[1]} × {shape[2]}, {colour}"


def _shapes_by_layout(image: Shape, expected: Shape | None) -> dict[Layout, Shape]:
    """The (channels, height, width) that an image has under each layout."""
    if len(image) == 3:
        return {_FIRST: image, _LAST: (image[2], *image[:2])}
    if len(image) == 2:
        return {_FIRST: (1, *image)}
    squares = [(c, math.isqrt(image[0] // c), math.isqrt(image[0] // c)) for c in (1, 3)]
    shapes = [tuple(expected)] if expected else squares
    return {order: s for s in shapes if math.prod(s) == image[0] for order in (_FIRST, _LAST)}


def _chunks(x: NDArray[np.float32]) -> Iterator[NDArray[np.float32]]:
    rows = max(CHUNK // x[0].size, 1)
    return (x[start : start + rows] for start in range(0, len(x), rows))


def _range(name: str, dtype: np.dtype[Any], least: float, most: float) -> tuple[float, float]:
    """The one usual range that the values both fit and fill."""
    if dtype.kind in "bf" and most <= 1 + _SLACK:
        if least >= -_SLACK:
            return 0, 1
        if -1 - _SLACK <= least < -0.5:
            return -1, 1
    if least >= 0 and DIMMEST_WHITE <= most <= 255 + _SLACK:
        return 0, 255
    if dtype.kind in "iu" and least >= 0:
        for white in (2**bits - 1 for bits in DEPTHS[1:]):
            if white / 2 < most <= white:
                return 0, white
    raise AmbiguousError(
        f"{name} has {dtype.name} pixels from {least:.4g} to {most:.4g}, "
        "which does not show what black and white are.",
        "Add --range BLACK:WHITE, such as 0:1, -1:1, 0:255 or, for 12 bits, 0:4095.",
    )


def labels_of(name: str, labels: NDArray[Any]) -> tuple[NDArray[Any], str]:
    """The labels as a flat array of integers or text, and a phrase on how they were stored."""
    kind = labels.dtype.kind
    if labels.ndim == 2 and labels.shape[1] != 1:
        if not (((labels == 1).sum(1) == 1) & ((labels != 0).sum(1) == 1)).all():
            raise UsageError(
                f"{name} has labels shaped {labels.shape} that are not one-hot. "
                "Give each image one class, for instance with argmax."
            )
        return labels.argmax(1).astype(np.int64), "one-hot labels"
    how = " in a column" if labels.ndim == 2 else ""
    labels = labels.ravel()
    if kind in "US":
        text = np.strings.decode(labels, "utf-8", "replace") if kind == "S" else labels
        if (np.strings.find(text, "\ufffd") >= 0).any():  # Two names could become one.
            raise UsageError(f"{name} has labels whose bytes are not UTF-8. Save them as text.")
        return text, f"text labels{how}"
    if kind not in "buif" or (kind == "f" and not (np.isfinite(labels).all() and _whole(labels))):
        raise UsageError(f"{name} has labels that are NaN or fractions. Use integers or text.")
    return labels.astype(np.int64), f"integer labels{how}"


def _whole(values: NDArray[Any]) -> bool:
    return bool(((values % 1 == 0) & (np.abs(values.astype(np.float64)) < 2**53)).all())
