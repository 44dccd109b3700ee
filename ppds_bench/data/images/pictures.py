"""One image file → upright pixels, whatever its format, depth or transparency."""

import contextlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from ppds_bench.core import UsageError

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff"),
    *(".bmp", ".gif", ".webp", ".pgm", ".ppm", ".pbm"),
)
MAX_PIXELS = 80_000_000
WHITE = 2**16 - 1
EIGHT_BIT_STEP = WHITE // 255


@dataclass(frozen=True)
class Header:
    height: int
    width: int
    grey: bool


def header(path: Path) -> Header:
    """The upright size, without decoding the pixels."""
    with warnings.catch_warnings(action="ignore"), _opened(path) as image:
        width, height = image.size
        if width * height > MAX_PIXELS:
            raise Image.DecompressionBombError
        # A camera's JPEG may carry a preview as a second frame, which is no record.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise UsageError(f"{path} holds several images. Save each as a file of its own.")
        # Pillow turns a TIFF's size itself, and would decode a PNG to look for a tag.
        tagged = image.format != "TIFF" and "exif" in image.info
        if tagged and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
            width, height = height, width
        return Header(height, width, image.mode != "P" and Image.getmodebase(image.mode) == "L")


def decode(path: Path) -> Image.Image:
    """An image in mode L or RGB, or in mode F up to `WHITE` if it needs more than 8 bits."""
    with _opened(path) as image:
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode[0] in "IF":
            values = np.asarray(image, dtype=np.float32) * (WHITE if image.mode == "F" else 1)
            if not 0 <= values.min() <= values.max() <= WHITE:
                raise UsageError(
                    f"{path} has pixels that are NaN or out of range. Save it with 8 or 16 "
                    "unsigned bits, or as floats in [0, 1]."
                )
            return grey_image(values)
        grey = image.mode != "P" and Image.getmodebase(image.mode) == "L"
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(paper, image.convert("RGBA"))
        return image.convert("L" if grey else "RGB")


def grey_image(values: NDArray[np.float32]) -> Image.Image:
    """Values up to `WHITE`. An 8-bit image that was saved with 16 bits becomes 8-bit again."""
    levels, rest = np.divmod(np.rint(values).astype(np.uint16), EIGHT_BIT_STEP)
    return Image.fromarray(values if rest.any() else levels.astype(np.uint8))


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    if not path.is_file():
        raise UsageError(f"There is no image file {path}. Restore it, or remove what points to it.")
    try:
        with path.open("rb") as file:
            yield Image.open(file, formats=FORMATS)
    except Image.DecompressionBombError:
        raise UsageError(f"{path} has over {MAX_PIXELS:,} pixels, the limit. Shrink it.") from None
    except Image.UnidentifiedImageError:
        raise UsageError(
            f"{path} is not a readable image. Save it as PNG, JPEG, TIFF or BMP, or remove it."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise UsageError(f"Cannot read the image {path}: {error}. Replace or remove it.") from None
