"""Labelled images of any sizes and colours → one array. Each is converted on its own."""

import statistics
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ppds_bench.core import UsageError
from ppds_bench.data.images import pictures
from ppds_bench.data.images.pictures import EIGHT_BIT_STEP, WHITE, Header

Mode = Literal["auto", "grey", "rgb"]
Size = tuple[int, int]
"""Height and width."""

DEFAULT_SIDE = 32
"""Unless a size is asked for, larger images shrink to this: noise drowns finer detail, and the
methods' default schedules are sized for it."""
MAX_SIDE = 256
MAX_IMAGES = 1_000_000
MAX_VALUES = 2**31
"""Images × channels × pixels, after resizing: 8.6 GB as records."""
_PHOTO_PIXELS = 2**17
"""From this size on decoding takes longer than Python's share, and so threads help."""


@dataclass(frozen=True)
class Listing:
    """Image files and their class names."""

    files: list[Path]
    labels: list[str]
    skipped: list[Path]
    """Visible files that are not images."""


@dataclass(frozen=True, eq=False)
class Images:
    pixels: NDArray[np.uint16]
    """Shaped (images, channels, height, width), from 0 to `WHITE`."""
    labels: list[str]
    """Each image's class name."""
    notes: list[str]
    """How the images were changed."""
    skipped: list[Path]

    @property
    def x(self) -> NDArray[np.float32]:
        return self.values(np.arange(len(self.labels)))

    def values(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """Those images in [0, 1], made without a second copy of them."""
        x = np.empty((len(rows), *self.pixels.shape[1:]), np.float32)
        for start in range(0, len(rows), 256):
            x[start : start + 256] = self.pixels[rows[start : start + 256]]
        return np.divide(x, WHITE, out=x)


def from_files(listing: Listing, *, size: Size | None, mode: Mode) -> Images:
    files = listing.files
    check_count(len(files))
    headers = [pictures.header(file) for file in files]
    pixels, notes = _convert(headers, lambda row: [pictures.decode(files[row])], size, mode)
    return Images(pixels, listing.labels, notes, listing.skipped)


def from_array(
    x: NDArray[np.float32] | NDArray[np.uint8], labels: list[str], *, size: Size | None, mode: Mode
) -> Images:
    """`x` is bytes, or floats in [0, 1], shaped (images, 1 or 3 channels, height, width)."""

    def bands(row: int) -> list[Image.Image]:
        planes = [
            Image.fromarray(p) if x.dtype == np.uint8 else pictures.grey_image(p * WHITE)
            for p in x[row]
        ]
        if [plane.mode for plane in planes] == ["L"] * 3:
            return [Image.merge("RGB", planes)]
        return planes

    check_count(len(x))
    headers = [Header(x.shape[2], x.shape[3], x.shape[1] == 1)] * len(x)
    pixels, notes = _convert(headers, bands, size, mode)
    return Images(pixels, labels, notes, [])


def check_count(count: int) -> None:
    if count > MAX_IMAGES:
        raise UsageError(f"There are over {MAX_IMAGES:,} images, the limit. Use a part of them.")


def _default_size(headers: Sequence[Header]) -> Size:
    height = statistics.median_low(header.height for header in headers)
    width = statistics.median_low(header.width for header in headers)
    scale = min(DEFAULT_SIDE / max(height, width), 1)
    return max(round(height * scale), 1), max(round(width * scale), 1)


def _convert(
    headers: Sequence[Header],
    decode: Callable[[int], list[Image.Image]],
    size: Size | None,
    mode: Mode,
) -> tuple[NDArray[np.uint16], list[str]]:
    """`decode` gives one image, or the three bands of one that has more than 8 bits of colour."""
    count, (height, width) = len(headers), size or _default_size(headers)
    grey = mode == "grey" or (mode == "auto" and all(header.grey for header in headers))
    channels = 1 if grey else 3
    if max(height, width) > MAX_SIDE:
        raise UsageError(f"data.size may be at most {MAX_SIDE} pixels a side. Choose less.")
    if count * channels * height * width > MAX_VALUES:
        raise UsageError(
            f"{count:,} images of {channels} × {height} × {width} are over the limit of "
            f"{MAX_VALUES:,} values. Set a smaller data.size, or data.mode=grey."
        )
    pixels = np.empty((count, channels, height, width), np.uint16)
    coloured = np.empty(count, bool)

    def convert(row: int) -> None:
        bands = [_brightness(decode(row))] if grey else decode(row)
        pixels[row] = np.concatenate([_resized(band, height, width) for band in bands])
        coloured[row] = (pixels[row] != pixels[row, 0]).any()

    if statistics.fmean(header.height * header.width for header in headers) < _PHOTO_PIXELS:
        for row in range(count):
            convert(row)
    else:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(convert, range(count)))
    if mode == "auto" and not coloured.any():
        pixels = np.ascontiguousarray(pixels[:, :1])
    resized = sum((header.height, header.width) != (height, width) for header in headers)
    notes = [f"{resized:,} of {count:,} images were resized to {height} × {width}"]
    return pixels, notes if resized else []


def _brightness(bands: list[Image.Image]) -> Image.Image:
    if len(bands) == 1:
        return bands[0].convert("L") if bands[0].mode == "RGB" else bands[0]
    planes = np.concatenate([_resized(band, band.height, band.width) for band in bands])
    return pictures.grey_image(np.tensordot([0.299, 0.587, 0.114], planes, 1).astype(np.float32))


def _resized(image: Image.Image, height: int, width: int) -> NDArray[np.uint16]:
    """Channels first. Each new pixel is the mean of those that it covers."""
    values = np.atleast_3d(np.asarray(image.resize((width, height), Image.Resampling.BOX)))
    values = values.transpose(2, 0, 1)
    if image.mode == "F":
        return np.rint(values).astype(np.uint16, order="C")
    return np.multiply(values, EIGHT_BIT_STEP, dtype=np.uint16, order="C")
