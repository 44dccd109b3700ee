"""Labelled images in an .npz file, as the field's tools write them. No pickle is ever loaded."""

import math
import tokenize
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ppds_bench.core import UsageError
from ppds_bench.data.images import arrays
from ppds_bench.data.images.arrays import AmbiguousError, Arrays, Layout, Shape

__all__ = ["AmbiguousError", "Arrays", "read"]

KEYS = (("data", "labels"), ("data_x", "data_y"), ("x", "y"))
"""DP-MERF's, GS-WGAN's, and ours."""
MAX_LABEL_BYTES = 2**30

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, ValueError),
    *(RuntimeError, SyntaxError, tokenize.TokenError),
)


@dataclass(frozen=True)
class _Header:
    key: str
    shape: Shape
    fortran_order: bool
    dtype: np.dtype[Any]
    start: int


def read(
    path: Path,
    *,
    layout: Layout | None = None,
    pixel_range: tuple[float, float] | None = None,
    shape: Shape | None = None,
) -> Arrays:
    """`pixel_range` is (black, white), and `shape` the expected (channels, height, width).

    Raises AmbiguousError where the file does not show its layout or range, and none is given.
    """
    name = str(path)
    try:
        with zipfile.ZipFile(path) as archive:
            images, labels = (_header(name, archive, key) for key in _keys(name, archive))
            form = arrays.form_of(name, images.shape, images.dtype, labels.shape, layout, shape)
            if math.prod(labels.shape) * labels.dtype.itemsize > MAX_LABEL_BYTES:
                raise UsageError(f"{name} has over 1 GB of labels. Save them as integers.")
            x, y = _load(archive, images, np.float32), _load(archive, labels, labels.dtype)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror or error}.") from None
    except _DAMAGE:
        raise UsageError(
            f"{name} is truncated, damaged or not an .npz file (a pickle is never loaded). "
            "Save it again with numpy.savez(path, x=images, y=labels)."
        ) from None
    found = arrays.finish(name, x, images.dtype, form, y, pixel_range)
    return replace(found, notes=(f"keys {images.key} and {labels.key}", *found.notes))


def _keys(name: str, archive: zipfile.ZipFile) -> tuple[str, str]:
    held = [member[:-4] for member in archive.namelist() if member.endswith(".npy")]
    pairs = [pair for pair in KEYS if set(pair) <= set(held)]
    if len(pairs) == 1:
        return pairs[0]
    for key in held:  # A dictionary saved whole is one pickled array, which is the real cause.
        _header(name, archive, key)
    raise UsageError(
        f"{name} has the keys {held[:8]}. It needs exactly one of these pairs: "
        f"{', '.join('/'.join(pair) for pair in KEYS)}."
    )


def _header(name: str, archive: zipfile.ZipFile, key: str) -> _Header:
    formats = np.lib.format
    with archive.open(f"{key}.npy") as member:
        first = formats.read_magic(member) == (1, 0)
        parse = formats.read_array_header_1_0 if first else formats.read_array_header_2_0
        header = _Header(key, *parse(member), start=member.tell())
    if header.dtype.hasobject:
        raise UsageError(
            f"{name} holds {key!r} as pickled Python objects, and loading those could run code. "
            "Save arrays of numbers or text, with all images of one size."
        )
    return header


def _load(archive: zipfile.ZipFile, header: _Header, dtype: DTypeLike) -> NDArray[Any]:
    """Converted piece by piece, so that the stored type never sits in memory beside the result."""
    count, width = math.prod(header.shape), header.dtype.itemsize
    if archive.getinfo(f"{header.key}.npy").file_size != header.start + count * width:
        raise EOFError
    values = np.empty(count, dtype)
    with archive.open(f"{header.key}.npy") as member, np.errstate(over="ignore"):
        member.read(header.start)
        for start in range(0, count, arrays.CHUNK):
            part = values[start : start + arrays.CHUNK]
            part[:] = np.frombuffer(member.read(len(part) * width), header.dtype, len(part))
    order: Any = "F" if header.fortran_order else "C"
    return np.ascontiguousarray(values.reshape(header.shape, order=order))
