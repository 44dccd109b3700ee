"""Reads labelled images from an .npz file. No pickle is ever loaded."""

import contextlib
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import UsageError
from ppds_bench.core.names import in_order
from ppds_bench.data.reader import Layout, Numbering
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import arrays, keys, splits
from ppds_bench.kinds.images.readers.arrays import ArrayLayout, Arrays, Shape

MAX_LABEL_BYTES = 2**30

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    RuntimeError,
    SyntaxError,
    tokenize.TokenError,
)


def read(
    path: Path,
    *,
    layout: Layout | None = None,
    pixel_range: tuple[float, float] | None = None,
    shape: Shape | None = None,
    numbering: Numbering | None = None,
) -> Arrays:
    """Read synthetic images and their labels, with pixels scaled to [0, 1].

    `pixel_range` is (black, white), and `shape` the expected (channels, height, width).

    Raises AmbiguousError where the file does not show its layout or range, and none is given.
    """
    with _opened(path) as archive:
        held = _keys(path, archive, ImageOptions())
        if not (used := held.get(splits.WHOLE) or held.get(splits.TRAIN)):
            raise UsageError(f"{path} has splits, but no training split. Save samples as x and y.")
        stored = _load(path, archive, used, layout, shape)
    with np.errstate(over="ignore"):
        x = np.ascontiguousarray(stored.images, np.float32)
    done = arrays.finish(str(path), x, stored.images.dtype, stored.form, stored.labels, pixel_range)
    notes = (f"keys {used.images} and {used.labels}", *done.notes)
    if stored.classes and done.labels.dtype.kind == "i":
        remedy = "Add --labels names or --labels positions."
        names = _named(path, done.labels, stored.classes, numbering, remedy)
        return Arrays(done.x, names, (*notes, f"named by its array {used.classes}"), named=True)
    return replace(done, notes=notes)


def found(path: Path, options: ImageOptions) -> splits.Parts:
    """A user's images by split, in their stored type."""
    parts = {}
    with _opened(path) as archive:
        for split, used in _keys(path, archive, options).items():
            try:
                stored = _load(path, archive, used, None, None)
            except arrays.AmbiguousError as error:
                raise UsageError(f"{error.cause} {arrays.PLAIN_SHAPE}") from None
            labels = arrays.labels_of(str(path), stored.labels)[0]
            if stored.classes and labels.dtype.kind == "i":
                # Only the classes say what is possible, so that no row changes how others read.
                numbering: Numbering | None = None if _is_ordered(stored.classes) else "positions"
                labels = _named(path, labels, stored.classes, numbering, "Save the labels as text.")
            part = arrays.as_found(str(path), stored.images, stored.form, labels, stored.people)
            names = (splits.parse_split_name(Path(member).stem)[1] for member in archive.namelist())
            part = replace(part, column_names=tuple(names))
            if split == splits.WHOLE:
                return splits.by_record(path, part, stored.splits)
            parts[split] = part
    return parts


def _named(
    path: Path, labels: NDArray[Any], classes: list[str], numbering: Numbering | None, remedy: str
) -> NDArray[np.str_]:
    """The class name of each integer label, from the file's array of classes.

    Numbers are positions in that array, but an export keeps whole-number names.
    """
    values = np.unique(labels).tolist()
    as_names = [str(value) for value in values]
    meanings = {}
    if numbering != "names" and values[0] >= 0 and values[-1] < len(classes):
        meanings["positions"] = [classes[value] for value in values]
    in_doubt = not meanings or _is_ordered(classes)
    if numbering in (None, "names") and in_doubt and set(as_names) <= set(classes):
        meanings["names"] = as_names
    listed = ", ".join(classes[:12]) + (", …" if len(classes) > 12 else "")
    if not meanings:
        raise UsageError(
            f"{path} has labels from {values[0]} to {values[-1]}, which do not fit its own classes "
            f"({listed}). Save labels that count from 0 along them, or save the labels as text."
        )
    if len({tuple(names) for names in meanings.values()}) > 1:
        raise arrays.AmbiguousError(
            f"{path} has labels that could be the names or the positions of {listed}.", remedy
        )
    return np.array(meanings.popitem()[1])[np.searchsorted(values, labels)]


def _is_ordered(classes: list[str]) -> bool:
    """Whether the classes are in an export's order, which torchvision's 0, 1, 10, 2 is not."""
    return tuple(classes) == in_order(classes)


class _Stored(NamedTuple):
    images: NDArray[Any]
    labels: NDArray[Any]
    form: ArrayLayout
    people: NDArray[Any] | None
    splits: list[str] | None
    classes: list[str] | None


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror or error}.") from None
    except _DAMAGE:
        raise UsageError(
            f"{path} is truncated, damaged or not an .npz file (a pickle is never loaded). "
            "Save it again with numpy.savez(path, x=images, y=labels)."
        ) from None


def _keys(path: Path, archive: zipfile.ZipFile, options: ImageOptions) -> dict[str, keys.Keys]:
    held = [member[:-4] for member in archive.namelist() if member.endswith(".npy")]
    return keys.chosen(str(path), held, lambda k: len(_header(str(path), archive, k)[0]), options)


def _load(
    path: Path,
    archive: zipfile.ZipFile,
    used: keys.Keys,
    layout: Layout | None,
    shape: Shape | None,
) -> _Stored:
    """Load the arrays. Their sizes are checked first, as NumPy allocates whatever a header asks."""
    name = str(path)
    headers = {key: _header(name, archive, key) for key in used if key}
    image_shape, image_dtype = headers[used.images]
    label_shape, _ = headers[used.labels]
    form = arrays.form_of(name, image_shape, image_dtype, label_shape, layout, shape)
    for key, (sides, dtype) in headers.items():
        size = math.prod(sides) * dtype.itemsize
        if key != used.images and size > MAX_LABEL_BYTES:
            raise UsageError(f"{name} has over 1 GB in {key!r}. Save it as integers.")
        if archive.getinfo(f"{key}.npy").file_size < size:
            raise EOFError

    def array(key: str) -> NDArray[Any]:
        with archive.open(f"{key}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    parts = None
    if used.split and headers[used.split][0] == (image_shape[0],):  # One for each image.
        parts = arrays.texts(name, array(used.split))
    classes = arrays.texts(name, array(used.classes).ravel()) if used.classes else None
    if classes and len(set(classes)) < len(classes):
        raise UsageError(
            f"{name} repeats a name in {used.classes!r}. List each class once, or drop that array."
        )
    people = array(used.people) if used.people else None
    return _Stored(array(used.images), array(used.labels), form, people, parts, classes)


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
