"""One image file → upright pixels, whatever its format, depth or transparency."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ppds_bench.core import UsageError

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff"),
    *(".bmp", ".gif", ".webp", ".pgm", ".ppm", ".pbm"),
)
MAX_PIXELS = 80_000_000


def decode(path: Path) -> NDArray[Any]:
    """Upright values, shaped (1 or 3 channels, height, width), in the file's own type and scale."""
    with warnings.catch_warnings(action="ignore"), _opened(path) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        # A camera's JPEG may carry a preview as a second frame, which is no record.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise UsageError(f"{path} holds several images. Save each as a file of its own.")
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode[0] in "IF":
            return np.asarray(image, np.float32 if image.mode == "F" else np.int32)[None]
        grey = image.mode != "P" and Image.getmodebase(image.mode) == "L"
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(paper, image.convert("RGBA"))
        return np.atleast_3d(np.asarray(image.convert("L" if grey else "RGB"))).transpose(2, 0, 1)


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
