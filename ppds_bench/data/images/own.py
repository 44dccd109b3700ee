"""A user's own images as a dataset. docs/privacy.md says why they are split as they are."""

import functools
import hashlib
import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records, UsageError
from ppds_bench.core.facts import Facts, Reading
from ppds_bench.core.parts.dataset import Reader
from ppds_bench.data.datasets import SELECTION_SIZE, Splits
from ppds_bench.data.images.reading import arrays, finding
from ppds_bench.data.images.reading.found import Found
from ppds_bench.data.images.survey import Survey

MAX_CLASSES = 1000
MAX_PER_PERSON = 1000
_DATASETS_KEPT = 4
_TEST, _FRACTION, _SELECTION, _IDENTITY = range(4)
"""What each of the four words of a unit's hash is for."""
Rows = NDArray[np.intp]


class Part:
    """One path's records, in an order that only their content decides."""

    def __init__(self, found: Found, *, distinct: bool) -> None:
        self.survey, self.has_people = Survey(found), found.people is not None
        names, self.labels = np.unique(found.labels, return_inverse=True)
        self.names: list[str] = names.tolist()
        content = self.survey.words
        self.words = content if found.people is None else _hashed(found.people)
        """The hash of each record's unit: of its person's id, or else of its pixels."""
        self._identity = np.c_[self.words[:, ::-1], content[:, ::-1], _hashed(found.labels)]
        self.rows: Rows = np.lexsort(self._identity.T[::-1])
        if distinct:  # A copy adds nothing, so it cannot weigh twice.
            self.rows = self.rows[_starts(self._identity[self.rows])]
        self.copies = len(content) - len(self.rows)
        units = self.units(self.rows)
        self.rows = self.rows[
            np.arange(len(units)) - np.searchsorted(units, units) < MAX_PER_PERSON
        ]

    def units(self, rows: Rows) -> NDArray[np.int64]:
        """Each record's unit, counted from 0."""
        return np.cumsum(_starts(self.words[rows])) - 1 if self.has_people else np.arange(len(rows))

    def weights(self, rows: Rows) -> NDArray[np.float64]:
        """A unit's weight of 1, spread over its records."""
        units = self.units(rows)
        return 1 / np.bincount(units)[units]

    def lots(self, purpose: int, rows: Rows) -> NDArray[np.float64]:
        """A number in [0, 1) for each record's unit, on which no other unit has any effect."""
        return (self.words[rows, purpose] >> 11) / 2**53

    def indices(self, rows: Rows, classes: tuple[str, ...]) -> NDArray[np.int64]:
        """Each record's place among the classes, or -1."""
        places = {name: index for index, name in enumerate(classes)}
        return np.array([places.get(name, -1) for name in self.names], np.int64)[self.labels[rows]]

    def among(self, rows: Rows, classes: tuple[str, ...] | None) -> Rows:
        return rows if classes is None else rows[self.indices(rows, classes) >= 0]

    def records(self, rows: Rows, facts: Facts) -> Records:
        """Those of the facts' classes."""
        rows = self.among(rows, facts.classes)
        x = self.survey.converted(rows, facts.shape, dict(facts.ranges))
        return Records(
            x, self.indices(rows, facts.classes), self.units(rows) if self.has_people else None
        )

    def digest(self, rows: Rows) -> str:
        images = self.survey.found.images
        facts = None if isinstance(images, list) else images.shape[1:]
        return hashlib.sha256(repr(facts).encode() + self._identity[rows].tobytes()).hexdigest()


def _hashed(texts: list[str]) -> NDArray[np.uint64]:
    plain = (unicodedata.normalize("NFC", text).encode(errors="surrogatepass") for text in texts)
    hashes = b"".join(hashlib.sha256(text).digest() for text in plain)
    return np.frombuffer(hashes, ">u8").reshape(-1, 4).astype(np.uint64)


def _starts(table: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Which rows differ from the one before."""
    return np.r_[True, (table[1:] != table[:-1]).any(1)][: len(table)]


class Division(NamedTuple):
    train: Rows
    selection: Rows
    test: Rows
    """Of the test part, if there is one."""


@dataclass(frozen=True, eq=False)
class OwnData:
    name: str
    train: Part
    test: Part | None

    @functools.cached_property
    def digest(self) -> str:
        parts = [part.digest(part.rows) for part in (self.train, self.test) if part]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def training_share(self, reading: Reading) -> float:
        return (1 if self.test else 1 - reading.test_share) * (1 - reading.selection_share)

    def divide(self, reading: Reading, fraction: float, *, hold_out: bool = False) -> Division:
        """Each unit's own hash decides where it goes, so one more unit moves no other."""
        part, rows = self.train, self.train.rows
        if self.test:
            tested = self.test.rows
            if part.has_people:  # A score on people who were trained on would flatter.
                known = np.isin(self.test.words[tested, _IDENTITY], part.words[:, _IDENTITY])
                tested = tested[~known]
        else:
            held = part.lots(_TEST, rows) < reading.test_share
            tested, rows = rows[held], rows[~held]
        lots = part.lots(_SELECTION, rows)
        if reading.selection_share:
            chosen = lots < reading.selection_share
        else:  # These only choose the CNN's rate, and stay in the training set.
            count = max(min(SELECTION_SIZE, len(rows) // 6), 1)
            chosen = np.isin(np.arange(len(rows)), lots.argsort(kind="stable")[:count])
        kept = part.lots(_FRACTION, rows) < fraction
        # `hold_out` is only for the real baseline, which has no guarantee to keep.
        apart = chosen & bool(reading.selection_share or hold_out)
        return Division(rows[kept & ~apart], rows[chosen], tested)

    def splits(self, reading: Reading, facts: Facts, fraction: float, *, hold_out: bool) -> Splits:
        train, selection, tested = self.divide(reading, fraction, hold_out=hold_out)
        test = functools.partial((self.test or self.train).records, tested, facts)
        return Splits(self.train.records(train, facts), self.train.records(selection, facts), test)


_kept: dict[object, tuple[object, OwnData]] = {}


def load(train: Path, test: Path | None, reading: Reading, *, private: bool = True) -> OwnData:
    """The images are surveyed once in a process, and again only if a file has changed."""
    named = (reading.unit, reading.path_column, reading.label_column, reading.classes)
    key = (train, test, named, private)
    stamp, data = _kept.pop(key, (None, None))
    if not data or stamp != _stamp(train, test, data):
        del data
        # The prefix keeps a folder named mnist apart from the built-in dataset.
        name = "own-" + re.sub(r"\W+", "-", unicodedata.normalize("NFC", train.stem))[:40]
        data = _surveyed(name, *finding.find(train, test, reading), private=private)
        stamp = _stamp(train, test, data)
    _kept[key] = stamp, data
    if len(_kept) > _DATASETS_KEPT:
        del _kept[next(iter(_kept))]
    return data


@functools.lru_cache(maxsize=_DATASETS_KEPT)
def supplied(name: str, read: Reader, *, private: bool) -> OwnData:
    """The images of a plug-in's function, which may have no test set."""

    def found(part: str) -> Found | None:
        try:
            pair = read(part)
            images, labels = map(np.asarray, pair) if pair else (None, None)
        except Exception as error:  # The user's code may raise anything.
            problem = f"{type(error).__name__}: {error}"
            raise UsageError(f"Cannot read the dataset {name!r}. {problem}") from None
        if images is None or labels is None:
            return None
        try:
            form = arrays.form_of(name, images.shape, images.dtype, labels.shape, None, None)
        except arrays.AmbiguousError as error:
            raise UsageError(f"{error.cause} {arrays.PLAIN_SHAPE}") from None
        return arrays.as_found(name, images, form, labels, None)

    if not (train := found("train")):
        raise UsageError(f"The dataset {name!r} gave no training images.")
    return _surveyed(name, train, found("test"), private=private)


def _stamp(train: Path, test: Path | None, data: OwnData) -> int:
    """Of every file that was read, and of the folders, which change when a file is added."""
    listed = (part.survey.found.images for part in (data.train, data.test) if part)
    files = [file for images in listed if isinstance(images, list) for file in images]
    files += [file for part in (data.train, data.test) if part for file in part.survey.found.lists]
    given = [path for path in (train, test) if path]
    folders = [Path(name) for path in given for name, _, _ in os.walk(path)]
    states = (path.stat() for path in (*given, *folders, *files) if path.exists())
    return hash(tuple((s.st_ino, s.st_size, s.st_ctime_ns) for s in states))


def _surveyed(name: str, train: Found, test: Found | None, *, private: bool) -> OwnData:
    names = set(train.labels)
    if len(names) > MAX_CLASSES:
        raise UsageError(
            f"ppds takes up to {MAX_CLASSES:,} classes, and the data has {len(names):,}. "
            "Check its labels."
        )
    for label in names:
        if not label.strip() or any(unicodedata.category(c) in ("Cc", "Cs") for c in label):
            raise UsageError(f"The class {label!r} is not plain text. Rename it.")
    return OwnData(
        name, Part(train, distinct=private), Part(test, distinct=private) if test else None
    )
