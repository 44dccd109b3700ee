"""Labelled images in an .npz file, as the field's tools write them. No pickle is ever loaded."""

import math
import tokenize
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import UsageError
from ppds_bench.data.images.reading import arrays
from ppds_bench.data.images.reading.arrays import Arrays, Form, Layout, Shape
from ppds_bench.data.images.reading.found import Found

KEYS = (("data", "labels"), ("data_x", "data_y"), ("x", "y"))
"""DP-MERF's, GS-WGAN's, and ours."""
MAX_LABEL_BYTES = 2**30

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, ValueError),
    *(RuntimeError, SyntaxError, tokenize.TokenError),
)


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
    stored = _load(path, layout, shape)
    with np.errstate(over="ignore"):
        x = np.ascontiguousarray(stored.images, np.float32)
    done = arrays.finish(str(path), x, stored.images.dtype, stored.form, stored.labels, pixel_range)
    return replace(done, notes=("keys {} and {}".format(*stored.keys), *done.notes))


def found(path: Path, unit: str | None) -> Found:
    """A user's own images, in their stored type. `unit` names the array of people."""
    try:
        stored = _load(path, None, None, unit)
    except arrays.AmbiguousError as error:
        raise UsageError(f"{error.cause} {arrays.PLAIN_SHAPE}") from None
    return arrays.as_found(str(path), stored.images, stored.form, stored.labels, stored.people)


class _Stored(NamedTuple):
    keys: tuple[str, str]
    images: NDArray[Any]
    labels: NDArray[Any]
    form: Form
    people: NDArray[Any] | None


def _load(
    path: Path, layout: Layout | None, shape: Shape | None, unit: str | None = None
) -> _Stored:
    """The sizes are checked first, because NumPy allocates whatever a header asks for."""
    name = str(path)
    try:
        with zipfile.ZipFile(path) as archive:
            keys = _keys(name, archive)
            images, labels = (_header(name, archive, key) for key in keys)
            form = arrays.form_of(name, *images, labels[0], layout, shape)
            if math.prod(labels[0]) * labels[1].itemsize > MAX_LABEL_BYTES:
                raise UsageError(f"{name} has over 1 GB of labels. Save them as integers.")
            if unit and f"{unit}.npy" not in archive.namelist():
                raise UsageError(f"{name} has no array {unit!r}. Save each image's person in it.")
            for key in filter(None, (*keys, unit)):
                sides, dtype = _header(name, archive, key)
                if archive.getinfo(f"{key}.npy").file_size < math.prod(sides) * dtype.itemsize:
                    raise EOFError
        with np.load(path, allow_pickle=False) as held:
            return _Stored(keys, held[keys[0]], held[keys[1]], form, held[unit] if unit else None)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror or error}.") from None
    except _DAMAGE:
        raise UsageError(
            f"{name} is truncated, damaged or not an .npz file (a pickle is never loaded). "
            "Save it again with numpy.savez(path, x=images, y=labels)."
        ) from None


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


def _header(name: str, archive: zipfile.ZipFile, key: str) -> tuple[Shape, np.dtype[Any]]:
    formats = np.lib.format
    with archive.open(f"{key}.npy") as member:
        first = formats.read_magic(member) == (1, 0)
        parse = formats.read_array_header_1_0 if first else formats.read_array_header_2_0
        shape, _, dtype = parse(member)
    if dtype.hasobject:
        raise UsageError(
            f"{name} holds {key!r} as pickled Python objects, and loading those could run code. "
            "Save arrays of numbers or text, with all images of one size."
        )
    return shape, dtype
