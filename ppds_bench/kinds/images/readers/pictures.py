"""Decodes one image file with Pillow to upright pixels, whatever its depth or transparency."""

import contextlib
import io
import sys
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, TiffImagePlugin

from ppds_bench.core import UsageError

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff"),
    *(".bmp", ".gif", ".webp", ".pgm", ".ppm", ".pbm"),
)
MAX_PIXELS = 80_000_000
SCALED_WHITE = 2**16 - 1

_OTHER_BYTE = {"16B": "16L", "16L": "16B", "16N": "16B" if sys.byteorder == "little" else "16L"}
_TAGS = ExifTags.Base
# Pillow knows 16-bit white-is-zero in only one byte order, and ImageJ writes the other.
TiffImagePlugin.OPEN_INFO.setdefault((b"MM", 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))


class Picture(NamedTuple):
    values: NDArray[Any]
    """Upright, shaped (1 or 3 channels, height, width), in the file's stored type and scale."""
    negative: bool = False
    """The lowest value is white. It can be turned only once the range is known."""
    scaled: bool = False
    """The file said what black and white are, and the values span 0 to `SCALED_WHITE`."""


@dataclass(frozen=True)
class Packed:
    """An image file that lies within another file."""

    place: str
    content: bytes

    def __str__(self) -> str:
        return self.place


File = Path | Packed


def size_of(file: File) -> int:
    if isinstance(file, Packed):
        return len(file.content)
    return file.stat().st_size if file.is_file() else 0


def open_bytes(file: File) -> BinaryIO:
    return io.BytesIO(file.content) if isinstance(file, Packed) else file.open("rb")


def decode(path: File) -> Picture:
    with warnings.catch_warnings(action="ignore"), _opened(path) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        # A camera's JPEG may carry a preview as a second frame, which is no record.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise UsageError(f"{path} holds several images. Save each as a file of its own.")
        tags = getattr(image, "tag_v2", {})
        if image.mode in ("RGB", "RGBA") and (deep := _deep_colour(path, image)) is not None:
            return Picture(deep)
        _upright(image)
        if image.mode[0] in "IF":  # Pillow turns only negatives of up to 8 bits.
            values = np.asarray(image, np.float32 if image.mode == "F" else np.int32)[None]
            return Picture(values, tags.get(_TAGS.PhotometricInterpretation) == 0)
        grey = image.mode != "P" and Image.getmodebase(image.mode) == "L"
        flat: Image.Image = image
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white")
            flat = Image.alpha_composite(paper, image.convert("RGBA"))
        values = np.atleast_3d(np.asarray(flat.convert("L" if grey else "RGB")))
        return Picture(values.transpose(2, 0, 1))


def _upright(image: Image.Image) -> Image.Image:
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _deep_colour(path: File, image: ImageFile.ImageFile) -> NDArray[np.int32] | None:
    """All 16 bits of each channel. Pillow keeps the high 8, which leaves 12-bit values black."""
    tags, args = getattr(image, "tag_v2", {}), image.tile[0].args if image.tile else None
    raw = str(args[0] if isinstance(args, tuple) else args)
    bands, _, order = raw.partition(";")
    if tags.get(_TAGS.PlanarConfiguration) == 2 and tags[_TAGS.BitsPerSample][0] == 16:
        values = _planes(path, tags.get(_TAGS.Orientation, 1))
    elif order in _OTHER_BYTE and bands != "RGBa":
        # Read in the other byte order, the file gives its low bytes.
        low = _unpacked(path, "RGBA" if bands == "LA" else f"{bands};{_OTHER_BYTE[order]}")
        values = 256 * _unpacked(path, raw) + (low[[1, 1, 1, 3]] if bands == "LA" else low)
    else:
        return None
    colour, alpha = values[:3], values[3:]
    if not alpha.size or 0 < alpha.min() == alpha.max():
        return colour
    bits = int(colour.max()).bit_length()
    white = 2 ** max(8, bits + bits % 2) - 1  # Depths are even: 8, 10, 12, 14 or 16 bits.
    cover = alpha / max(alpha.max(), white)
    return np.rint(cover * colour + (1 - cover) * white).astype(np.int32)


def _unpacked(path: File, raw: str) -> NDArray[np.int32]:
    with _opened(path) as image:
        image.tile = [
            tile._replace(args=(raw, *tile.args[1:]) if isinstance(tile.args, tuple) else raw)
            for tile in image.tile
        ]
        return np.asarray(_upright(image), np.int32).transpose(2, 0, 1)


def _planes(path: File, orientation: int) -> NDArray[np.int32]:
    """Read a 16-bit TIFF that keeps each channel apart, which Pillow misreads."""
    import tifffile

    with open_bytes(path) as file:
        planes = [Image.fromarray(plane) for plane in tifffile.imread(file, key=0)]
    for plane in planes:
        plane.getexif()[_TAGS.Orientation] = orientation
    return np.array([_upright(plane) for plane in planes], np.int32)


@contextlib.contextmanager
def _opened(path: File) -> Iterator[ImageFile.ImageFile]:
    if isinstance(path, Path) and not path.is_file():
        raise UsageError(f"There is no image file {path}. Restore it, or remove what points to it.")
    try:
        with open_bytes(path) as file:
            yield Image.open(file, formats=FORMATS)
    except Image.DecompressionBombError:
        raise UsageError(f"{path} has over {MAX_PIXELS:,} pixels, the limit. Shrink it.") from None
    except Image.UnidentifiedImageError:
        raise UsageError(
            f"{path} is not a readable image. Save it as PNG, JPEG, TIFF or BMP, or remove it."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, zlib.error) as error:
        raise UsageError(f"Cannot read the image {path}: {error}. Replace or remove it.") from None
