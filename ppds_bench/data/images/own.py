"""A user's own images as a dataset. docs/privacy.md says why they are split as they are."""

import functools
import hashlib
import operator
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records, UsageError
from ppds_bench.core.dataset import Reader
from ppds_bench.data.datasets import SELECTION_SIZE, Splits
from ppds_bench.data.images import arrays, decoding, folders, manifest, npz
from ppds_bench.data.images.decoding import Images, Listing, Mode, Size

MAX_CLASSES = 1000
_SAMPLES = (2000, 60_000)
_SAMPLE_VALUES = 2**28
_WARP_STRENGTH = 0.3
_DATASETS_KEPT = 4
_kept: dict[object, tuple[object, "OwnData"]] = {}
_TEST, _FRACTION, _SELECTION, _IDENTITY = range(4)
"""What each of the four words of a record's hash is for."""


class Part:
    """Images with class indices, in an order that only their content decides."""

    def __init__(self, found: Images, classes: tuple[str, ...]) -> None:
        index = {name: i for i, name in enumerate(classes)}
        self.images = found
        self.y = np.array([index[label] for label in found.labels], np.int64)
        # Of the pixels alone, so that copies of an image stay on one side of a split.
        hashes = b"".join(hashlib.sha256(image).digest() for image in found.pixels)
        self.words = np.frombuffer(hashes, ">u8").reshape(-1, 4).astype(np.uint64)
        self.rows = np.lexsort((self.y, self.words[:, _IDENTITY]))

    def lots(self, purpose: int, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """A number in [0, 1) for each record, on which no other record has any effect."""
        return (self.words[rows, purpose] >> 11) / 2**53

    def records(self, rows: NDArray[np.intp]) -> Records:
        return Records(self.images.values(rows), self.y[rows])

    def digest(self) -> str:
        return hashlib.sha256(np.c_[self.words, self.y.astype(np.uint64)][self.rows]).hexdigest()


@dataclass(frozen=True, eq=False)
class OwnData:
    name: str
    classes: tuple[str, ...]
    train: Part
    test: Part | None
    public: tuple[str, ...]
    """What is read from the data without noise."""

    @functools.cached_property
    def digest(self) -> str:
        parts = [part.digest() for part in (self.train, self.test) if part]
        facts = (self.train.images.pixels.shape, self.classes, parts)
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def describe(self, test_share: float) -> dict[str, Any]:
        """As a file of configs/dataset does. The size is the expected one, not the split's."""
        pixels = self.train.images.pixels
        size = len(pixels) if self.test else round(len(pixels) * (1 - test_share))
        if size < len(self.classes):
            raise UsageError(
                f"data.test_share={test_share:g} leaves {size} images for {len(self.classes)} "
                "classes. Lower it, or add images."
            )
        samples = min(max(size, _SAMPLES[0]), _SAMPLES[1], _SAMPLE_VALUES // pixels[0].size)
        return {
            "name": self.name,
            "digest": self.digest,
            "shape": pixels.shape[1:],
            "classes": self.classes,
            "size": size,
            "samples": samples,
            "warp_strength": _WARP_STRENGTH,
        }

    def splits(self, test_share: float, fraction: float, *, hold_out: bool) -> Splits:
        """As `datasets.split`, but each record's own hash decides whether it is trained on."""
        part, rows = self.train, self.train.rows
        if self.test:
            test_part, test_rows = self.test, self.test.rows
        else:
            held = part.lots(_TEST, rows) < test_share
            test_part, test_rows, rows = part, rows[held], rows[~held]
        count = max(min(SELECTION_SIZE, len(rows) // 6), 1)
        selected = rows[part.lots(_SELECTION, rows).argsort(kind="stable")[:count]]
        kept = rows[part.lots(_FRACTION, rows) < fraction]
        if hold_out:  # Only for the real baseline, which has no guarantee to keep.
            kept = kept[~np.isin(kept, selected)]
        if not len(kept) or not len(test_rows):
            raise UsageError(
                f"There are too few distinct images: {len(kept)} to train on and {len(test_rows)} "
                "to test on. Add images, or change data.test_share or fraction."
            )
        test = functools.partial(test_part.records, test_rows)
        return Splits(part.records(kept), part.records(selected), test)

    def warnings(self) -> list[str]:
        """They count real records, so they are for the data's owner alone."""
        found, identities = [], self.train.words[:, _IDENTITY]
        copies = np.unique(identities, return_counts=True)[1]
        if copies.max() > 1:
            found.append(
                f"{len(identities) - len(copies):,} images repeat another. Each copy is a record, "
                f"so an image with {copies.max()} copies is protected only at {copies.max()} × ε."
            )
        if self.test and (both := np.isin(self.test.words[:, _IDENTITY], identities).sum()):
            found.append(f"{both:,} test images are also training images, which flatters scores.")
        spelled: dict[str, str] = {}
        for name in self.classes:
            plain = unicodedata.normalize("NFKC", name).casefold().strip(" .")
            if spelled.setdefault(plain, name) != name:
                found.append(f"{spelled[plain]!r} and {name!r} are separate classes. A typo?")
        parts = [part for part in (self.train, self.test) if part]
        if skipped := [file.name for part in parts for file in part.images.skipped]:
            named = ", ".join(map(repr, skipped[:3]))
            found.append(f"Files skipped as not images: {len(skipped):,}, such as {named}.")
        return found


def load(train: Path, test: Path | None, size: Size | None, mode: Mode) -> OwnData:
    """The images are decoded once in a process, and again only if a file has changed."""
    if test and test.exists() and train.exists() and test.samefile(train):
        raise UsageError("--train and --test name the same images. Leave out --test to hold some.")
    given = {path: _listing(path) for path in (train, test) if path}
    stamp = tuple(_stamp(path, found) for path, found in given.items())
    key = (train, test, size, mode)
    kept = _kept.pop(key, None)
    if not kept or kept[0] != stamp:
        del kept
        readers = {
            str(path): functools.partial(_images, path, found) for path, found in given.items()
        }
        # The prefix keeps a folder named mnist apart from the built-in dataset.
        name = "own-" + re.sub(r"\W+", "-", unicodedata.normalize("NFC", train.stem))[:40]
        kept = stamp, _read(name, readers, size, mode, from_array=not given[train])
    _kept[key] = kept
    if len(_kept) > _DATASETS_KEPT:
        del _kept[next(iter(_kept))]
    return kept[1]


@functools.lru_cache(maxsize=_DATASETS_KEPT)
def supplied(name: str, read: Reader, size: Size | None, mode: Mode) -> OwnData:
    """The images of a plug-in's function, which may have no test set."""
    try:
        given = {f"{name}'s {part} set": read(part) for part in ("train", "test")}
        pairs = {place: (np.asarray(p[0]), np.asarray(p[1])) for place, p in given.items() if p}
    except Exception as error:  # The user's code may raise anything.
        raise UsageError(
            f"Cannot read the dataset {name!r}. {type(error).__name__}: {error}"
        ) from None
    if next(iter(given)) not in pairs:
        raise UsageError(f"The dataset {name!r} gave no training images.")
    readers = {place: functools.partial(_images, pair, None) for place, pair in pairs.items()}
    return _read(name, readers, size, mode, from_array=True)


def _listing(path: Path) -> Listing | None:
    """None for an .npz, which holds its images itself."""
    if path.is_dir():
        return folders.listing(path)
    if not path.exists():
        raise UsageError(f"There is no file or folder {path}. Check the path.")
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return manifest.listing(path)
    if path.suffix.lower() != ".npz":
        raise UsageError(f"{path} is not a folder of class folders, an .npz or a CSV. Name one.")
    return None


def _stamp(path: Path, listing: Listing | None) -> int:
    files = listing.files if listing else [path]
    states = [(s.st_ino, s.st_size, s.st_ctime_ns) for s in (f.stat() for f in files if f.exists())]
    return hash((*states, *listing.labels, *listing.skipped) if listing else (*states,))


def _read(
    name: str,
    readers: Mapping[str, Callable[[Size | None, Mode], Images]],
    size: Size | None,
    mode: Mode,
    *,
    from_array: bool,
) -> OwnData:
    """`readers` has the training images under their place, and then any test images."""
    train, *tests = readers
    found = readers[train](size, mode)
    classes, tested = _classes(train, found.labels), None
    for test in tests:
        channels, height, width = found.pixels.shape[1:]
        other = readers[test]((height, width), "grey" if channels == 1 else "rgb")
        if unknown := sorted(set(other.labels) - set(classes)):
            raise UsageError(
                f"The label {unknown[0]!r} is in {test} but not in {train}. "
                "Give both the same class names, or remove that class."
            )
        tested = Part(other, classes)
    public = ("class names", "image shape", "dataset size")
    scale = ("the array's pixel range and depth",) if from_array else ()
    return OwnData(name, classes, Part(found, classes), tested, public + scale)


def _images(
    source: Path | tuple[NDArray[Any], NDArray[Any]],
    listing: Listing | None,
    size: Size | None,
    mode: Mode,
) -> Images:
    if listing:
        return decoding.from_files(listing, size=size, mode=mode)
    try:
        if isinstance(source, Path):
            x, labels = npz.read_compactly(source)
        else:
            x, labels = operator.attrgetter("x", "labels")(arrays.convert(*source))
    except arrays.AmbiguousError as error:
        raise UsageError(
            f"{error.cause} Save floats in [0, 1], shaped (images, height, width) if grey, or "
            "(images, 3, height, width) with a width other than 1 or 3; or use class folders."
        ) from None
    names = [unicodedata.normalize("NFC", str(label)) for label in labels.tolist()]
    return decoding.from_array(x, names, size=size, mode=mode)


def _classes(path: str, labels: list[str]) -> tuple[str, ...]:
    """In alphabetical order, after whole numbers in theirs."""
    names = set(labels)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise UsageError(
            f"ppds needs 2 to {MAX_CLASSES:,} classes, and {path} has {len(names):,}. "
            "Check its labels."
        )
    for name in names:
        if not name.strip() or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
            raise UsageError(f"{path} has the class {name!r}, which is not plain text. Rename it.")
    numbers = {name for name in names if re.fullmatch(r"-?[0-9]{1,18}", name)}
    return (*sorted(sorted(numbers), key=int), *sorted(names - numbers))
