"""A user's data, and its splits.

Adding a unit must never move another, which a shuffle could not promise. So a unit's place follows
from its own hash: that of the person's id, or else of the record's values as they were saved.

The hash is keyed by a secret that stays in the store, so different hashes get independent coins.
Without a key, removing one person from a file that numbers its people 1, 2, 3 would renumber the
rest, and move a known part of them. The test split, `fraction`, the selection split and every
choice among a person's images or rows of one table use the same key.

Each image is converted on its own: clipped to the pixel range, and then resized. Of exact copies
with the same label only one is kept, so a new record adds one or none. With people, copies are
merged only within a person, who brings at most `MAX_PER_PERSON` records.
"""

import copy
import functools
import hashlib
import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records
from ppds_bench.core.facts import Facts, ReadOptions
from ppds_bench.core.records import SampledRecords
from ppds_bench.core.sources import Source
from ppds_bench.data.datasets import SELECTION_SIZE, Splits

MAX_PER_PERSON = 1000
DATASETS_KEPT = 4
_TEST, _FRACTION, _SELECTION, IDENTITY = range(4)
"""What each of the four words of a unit's hash is for."""

Rows = NDArray[np.intp]
Words = NDArray[np.uint64]


class Units(ABC):
    """The records of one file or folder, ordered by hash and grouped by unit of privacy."""

    column_names: tuple[str, ...] = ()
    """Those of the file's columns or arrays."""
    names: Sequence[str] = ()
    labels: NDArray[np.intp]
    """The distinct labels, if the records have any; and each record's place among those."""
    is_sample = False
    """Whether these records only stand for many more, which lie on disk."""

    def __init__(
        self, content: Words, people: Words | None, more: Words, *, distinct: bool
    ) -> None:
        """Take each record's hashes. `more` tells records of equal `content` apart."""
        self.has_people = people is not None
        self._content, self._people, self._more = content, people, more
        self._identity = _sort_keys(content, people, more)
        self._kept: Rows = _sorted(self._identity)
        if distinct:  # A copy adds nothing, so it cannot weigh twice.
            self._kept = self._kept[starts_of_groups(self._identity[self._kept])]
        self.copies = len(content) - len(self._kept)
        self._use(content if people is None else people, self._kept)

    def _use(self, words: Words, ordered: Rows) -> None:
        self.words = words
        """The hash of each record's unit: of its person's id, or else of its content."""
        self.rows: Rows = ordered
        if self.has_people:
            units = self.units(ordered)
            place_in_unit = np.arange(len(units)) - np.searchsorted(units, units)
            self.rows = ordered[place_in_unit < MAX_PER_PERSON]

    def with_hashes(self, content: Words, people: Words | None, more: Words) -> Self:
        """The same records, with these hashes deciding their order and their splits."""
        other = copy.copy(self)
        order = _sorted(_sort_keys(content, people, more)[self._kept])
        other._use(content if people is None else people, self._kept[order])
        return other

    def keyed(self, key: bytes) -> Self:
        """The same records, in an order and with splits that nobody can tell without the key."""
        if self._people is None:
            return self.with_hashes(_keyed(self._content, key), None, self._more)
        # A record's hash covers its person and label, so that no two people's choices are linked.
        content = _keyed(self._identity, key)
        return self.with_hashes(content, _keyed(self._people, key), self._more)

    def units(self, rows: Rows) -> NDArray[np.int64]:
        """Each record's unit, counted from 0."""
        return (
            np.cumsum(starts_of_groups(self.words[rows])) - 1
            if self.has_people
            else np.arange(len(rows))
        )

    def people_of(self, rows: Rows | slice) -> Words:
        """One word for each record's person, which is the same in every file and under any key."""
        assert self._people is not None
        return self._people[rows, 0]

    def holds_people(self, people: Words) -> NDArray[np.bool_]:
        """Which of these people, as `people_of` gives them, have records here."""
        return np.isin(people, self.people_of(slice(None)))

    def one_per_unit(self, rows: Rows) -> Rows:
        """One record of each unit, chosen by that unit's records alone."""
        return rows[starts_of_groups(self.words[rows])] if self.has_people else rows

    def indices(self, rows: Rows, classes: tuple[str, ...]) -> NDArray[np.int64]:
        """Each record's place among the classes, or -1. Without labels, all are 0."""
        if not self.names:
            return np.zeros(len(rows), np.int64)
        places = {name: index for index, name in enumerate(classes)}
        return np.array([places.get(name, -1) for name in self.names], np.int64)[self.labels[rows]]

    def among(self, rows: Rows, classes: tuple[str, ...] | None) -> Rows:
        """These rows, less those whose label is none of the classes."""
        return rows if classes is None else rows[self.indices(rows, classes) >= 0]

    def weights(self, rows: Rows) -> NDArray[np.float64]:
        """A unit's weight of 1, spread over its records."""
        units = self.units(rows)
        return 1 / np.bincount(units)[units]

    def uniform_draws(self, purpose: int, rows: Rows) -> NDArray[np.float64]:
        """A number in [0, 1) for each record's unit, which depends on that unit's hash alone."""
        return (self.words[rows, purpose] >> 11) / 2**53

    @abstractmethod
    def records(self, rows: Rows, facts: Facts) -> Records: ...

    def training_parts(
        self, data: "UserData[Any]", options: ReadOptions, fraction: float, facts: Facts
    ) -> Iterator[Records]:
        """If `is_sample`, all the training records of `data`, part by part."""
        raise NotImplementedError

    @abstractmethod
    def _form(self) -> object:
        """The shape or the column names, which the digest covers beside the records."""

    def digest(self, rows: Rows | None = None) -> str:
        """A hash of these records, or else of all. It is the same under every key."""
        identity = self._identity[self._kept if rows is None else rows]
        return hashlib.sha256(repr(self._form()).encode() + identity.tobytes()).hexdigest()

    @functools.cached_property
    def content_digest(self) -> str:
        """A hash of the records alone, whatever their order, labels and unit."""
        words = np.sort(self._content[:, IDENTITY])
        return hashlib.sha256(words[starts_of_groups(words[:, None])].tobytes()).hexdigest()[:32]


class ArrayUnits(Units):
    """Records that are the entries of an array, each of which is another person.

    You choose what an entry of `x` holds. Labels are optional: give their texts as `labels`, and
    give the schema its `classes`. The scorers `mlp`, `lda` and `logistic_reg` then work, and a
    sweep can choose among settings.
    """

    def __init__(self, x: NDArray[Any], labels: Sequence[str] | None = None) -> None:
        self._x = x
        texts = [record.tobytes().hex() for record in x]
        if labels is not None:
            names, self.labels = np.unique(np.array(labels, str), return_inverse=True)
            self.names = names.tolist()
            texts = [f"{text} {label}" for text, label in zip(texts, labels, strict=True)]
        # Equal records may be of different people. Numbering them keeps one more from moving any.
        copies: Counter[str] = Counter()
        for place, text in enumerate(texts):
            copies[text] += 1
            texts[place] = f"{text} {copies[text]}"
        content = hashed(texts)
        super().__init__(content, None, content[:, :0], distinct=False)

    def records(self, rows: Rows, facts: Facts) -> Records:
        """A record whose label is none of the declared classes is left out."""
        rows = self.among(rows, facts.classes)
        return Records(self._x[rows], self.indices(rows, facts.classes) if facts.classes else None)

    def _form(self) -> object:
        return self._x.shape[1:]


def _sort_keys(content: Words, people: Words | None, more: Words) -> Words:
    units = content if people is None else people
    return np.c_[units[:, ::-1], content[:, ::-1], more]


def _sorted(keys: Words) -> Rows:
    """The order of the rows, by their first word, then by their second, and so on."""
    order = keys[:, 0].argsort()
    first = keys[order, 0]
    return np.lexsort(keys.T[::-1]) if (first[1:] == first[:-1]).any() else order


def _keyed(words: Words, key: bytes) -> Words:
    """Each row's keyed BLAKE2 hash, as four words."""
    content, width = words.astype(">u8").tobytes(), 8 * words.shape[1]
    start, hashes = hashlib.blake2s(key=key), []
    for offset in range(0, len(content), width):
        row = start.copy()
        row.update(content[offset : offset + width])
        hashes.append(row.digest())
    return np.frombuffer(b"".join(hashes), ">u8").reshape(-1, 4).astype(np.uint64)


def hashed(texts: Iterable[str]) -> Words:
    """Each text's SHA-256, as four 64-bit words."""
    plain = (unicodedata.normalize("NFC", text).encode(errors="surrogatepass") for text in texts)
    hashes = b"".join(hashlib.sha256(text).digest() for text in plain)
    return np.frombuffer(hashes, ">u8").reshape(-1, 4).astype(np.uint64)


def starts_of_groups(table: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Which rows differ from the one before."""
    return np.r_[True, (table[1:] != table[:-1]).any(1)][: len(table)]


class SplitIndices(NamedTuple):
    """The row numbers of the training, selection and test splits."""

    train: Rows
    selection: Rows
    test: Rows
    """Of the test part, if there is one."""


P = TypeVar("P", bound=Units, covariant=True)


@dataclass(frozen=True, eq=False)
class UserData(Generic[P]):
    """A user's training data, and their test data if they gave any."""

    name: str
    train: P
    test: P | None

    @functools.cached_property
    def digest(self) -> str:
        parts = [part.digest(part.rows) for part in (self.train, self.test) if part]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @functools.cached_property
    def of_training_people(self) -> NDArray[np.bool_]:
        """Which of the test part's `rows` are of a person whom the training part has too."""
        if not self.test:
            return np.zeros(0, bool)
        if not (self.train.has_people and self.test.has_people):
            return np.zeros(len(self.test.rows), bool)
        return self.train.holds_people(self.test.people_of(self.test.rows))

    def training_share(self, reading: ReadOptions) -> float:
        """The share of the training file that is left after holding out the other splits."""
        return (1 if self.test else 1 - reading.test_share) * (1 - reading.selection_share)

    def divide(
        self, reading: ReadOptions, fraction: float, *, hold_out: bool = False
    ) -> SplitIndices:
        """Split the rows. Each unit's hash alone places it, so one more unit moves no other."""
        part, rows = self.train, self.train.rows
        if self.test:
            # A score on people who were trained on would flatter.
            tested = self.test.rows[~self.of_training_people]
        else:
            held = part.uniform_draws(_TEST, rows) < reading.test_share
            tested, rows = rows[held], rows[~held]
        lots = part.uniform_draws(_SELECTION, rows)
        if reading.selection_share:
            chosen = lots < reading.selection_share
        else:  # These only choose the CNN's rate, and stay in the training set.
            count = max(min(SELECTION_SIZE, len(rows) // 6), 1)
            chosen = lots <= np.partition(np.append(lots, 1.0), count - 1)[count - 1]
            # The records of one person have equal lots, and the first of them are taken.
            last = np.flatnonzero(chosen & (lots == lots[chosen].max(initial=0)))
            chosen[last[len(last) - max(chosen.sum() - count, 0) :]] = False
        kept = part.uniform_draws(_FRACTION, rows) < fraction
        # `hold_out` is only for the real baseline, which has no guarantee to keep.
        if reading.selection_share or hold_out:
            kept &= ~chosen
        return SplitIndices(rows[kept], rows[chosen], tested)

    def splits(
        self, reading: ReadOptions, facts: Facts, fraction: float, *, hold_out: bool
    ) -> Splits:
        train, selection, tested = self.divide(reading, fraction, hold_out=hold_out)
        test = functools.partial((self.test or self.train).records, tested, facts)
        records = self.train.records(train, facts)
        if self.train.is_sample:
            parts = functools.partial(self.train.training_parts, self, reading, fraction, facts)
            records = SampledRecords(records.x, records.labels, records.person, parts=parts)
        return Splits(records, self.train.records(selection, facts), test)


@functools.lru_cache(maxsize=DATASETS_KEPT)
def keyed(data: UserData[P], key: bytes) -> UserData[P]:
    """The data with every choice by hash made under this secret key."""
    return UserData(data.name, data.train.keyed(key), data.test and data.test.keyed(key))


def name_of(path: Source) -> str:
    """A dataset name for the path. Its prefix keeps a folder named mnist from the built-in one."""
    if not isinstance(path, Path):
        return "own-database" if path.is_url else "own-table"
    return "own-" + re.sub(r"\W+", "-", unicodedata.normalize("NFC", path.stem))[:40]


def rounded(count: int) -> int:
    """The count rounded to two digits, and to tens, so that one unit seldom changes it."""
    return max(round(count, min(2 - len(str(count)), -1)), 10)
