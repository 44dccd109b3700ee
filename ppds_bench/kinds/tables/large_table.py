"""A table that is too large for memory: its parts lie on disk, and a sample stands for it.

Rows are dealt into parts by a hash of their unit. All rows of a person, and all copies of a row,
therefore lie in one part, and each part is split exactly as a small table is, by the same hashes.
So the unit that makes a table large moves no other.

Counts are summed over the parts before any noise, so the number of parts changes no answer. The
sample depends on the table's exact size, so no mechanism reads it.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records, UsageError
from ppds_bench.core.arrays import Ints
from ppds_bench.core.facts import Facts, ReadOptions
from ppds_bench.core.spill import Spill
from ppds_bench.data.sheets import find_column
from ppds_bench.data.user_data import Rows, UserData, Words
from ppds_bench.kinds.tables import row_hashes
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.kinds.tables.text import Codebook, RawTable
from ppds_bench.kinds.tables.user_table import (
    TableUnits,
    Training,
    UserTable,
    earlier_copies,
    hashes_of_people,
    hashes_of_rows,
    require_one_spelling,
    values_of,
)

MAX_ROWS = 250_000_000
PART_ROWS, PART_CELLS = 500_000, 2**24
"""Parts are filled up to these, and the sample has about as many."""
_BUCKETS = 256
_MOST_PART_ROWS = 8_000_000


class _Part(NamedTuple):
    text: RawTable
    hashes: Words
    """The quick hash of each row."""
    of_units: Words
    """One word for each row's person, or none if each row is another."""

    def take(self, rows: Rows | slice) -> "_Part":
        of_units = self.of_units[rows] if len(self.of_units) else self.of_units
        return _Part(self.text.take(rows), self.hashes[rows], of_units)

    @property
    def unit_hashes(self) -> Words:
        return self.of_units if len(self.of_units) else self.hashes

    @classmethod
    def joined(cls, parts: list["_Part"]) -> "_Part":
        texts, hashes, of_units = zip(*parts, strict=True)
        return cls(RawTable.joined(texts), np.concatenate(hashes), np.concatenate(of_units))


class LargeTableUnits(TableUnits):
    """Its own rows are the sample, which notes, drafts and scores use. A fit reads the parts."""

    is_sample = True

    def __init__(self, batches: Iterable[RawTable], unit: str | None) -> None:
        self._parts, self._sum = Spill[tuple[RawTable, Ints]](), 0
        """Each part's rows, and their numbers among their copies."""
        self._all_people = Spill[Words]()
        """For each part, the first word of each person's hash."""
        self._key: bytes | None = None
        self._trainings: dict[object, Spill[Training]] = {}
        dealer, sampled, numbers = _Dealer(unit), [], []
        for batch in batches:
            dealer.deal(batch)
        self._row_count = dealer.rows
        for part in dealer.parts():
            earlier = earlier_copies(part.text)
            self._parts.append((part.text, earlier))
            self._all_people.append(np.unique(part.of_units))
            part = part._replace(hashes=row_hashes.numbered(part.hashes, earlier))
            self._sum = (self._sum + int(part.hashes.sum())) % 2**64
            lots = row_hashes.mixed(~part.unit_hashes) / 2.0**64
            rows = np.flatnonzero(lots < dealer.part_rows / dealer.rows)
            sampled.append(part.text.take(rows))
            numbers.append(earlier[rows])
        text = RawTable.joined(sampled)
        text = replace(text, notes=tuple(dealer.notes), codebooks=dealer.codebooks)
        if not len(text):
            raise UsageError(f"{text.source} is very large, but has very few people.")
        self._earlier = np.concatenate(numbers)
        """Each sampled row's number among its copies in the whole table."""
        super().__init__(text, unit, self._hashes(text, self._earlier))

    def _hashes(self, text: RawTable, earlier: Ints) -> Words:
        return hashes_of_rows(text, earlier)

    @property
    def row_count(self) -> int:
        return self._row_count

    def digest(self, rows: Rows | None = None) -> str:
        """That of the whole table, whatever the `rows`."""
        named = (self._form(), self.unit, self._row_count, self._sum)
        return hashlib.sha256(repr(named).encode()).hexdigest()

    @property
    def content_digest(self) -> str:
        return hashlib.sha256(repr((self._row_count, self._sum)).encode()).hexdigest()[:32]

    def keyed(self, key: bytes) -> Self:
        other = super().keyed(key)
        other._key, other._trainings = key, {}
        return other

    def holds_people(self, people: Words) -> NDArray[np.bool_]:
        found = np.zeros(len(people), bool)
        for of_part in self._all_people:
            found |= np.isin(people, of_part)
        return found

    def texts(self) -> Iterator[RawTable]:
        return (text for text, _ in self._parts)

    def trainings(self, data: UserTable, options: ReadOptions, fraction: float) -> Spill[Training]:
        wanted = (options.test_share, options.selection_share, fraction, data.test is None)
        if wanted not in self._trainings:
            found = Spill[Training]()
            for text, earlier in self._parts:
                units = TableUnits(text, self.unit, self._hashes(text, earlier))
                units = units.keyed(self._key) if self._key else units
                rows = UserData(data.name, units, data.test).divide(options, fraction).train
                # In the order of the file, rows are quicker to fetch. A person's must be adjacent.
                found.append(units.training(rows if units.has_people else np.sort(rows)))
            self._trainings[wanted] = found
        return self._trainings[wanted]

    def training_parts(
        self, data: UserData[Any], options: ReadOptions, fraction: float, facts: Facts
    ) -> Iterator[Records]:
        table = table_of(facts.schema)
        for text, part in zip(self.texts(), self.trainings(data, options, fraction), strict=True):
            yield Records(values_of(text, table, part.rows), person=part.person)


class _Dealer:
    """Deals rows into buckets on disk, and then joins the buckets into parts."""

    def __init__(self, unit: str | None) -> None:
        self._unit, self._pieces = unit, Spill[_Part]()
        self._buckets: list[list[int]] = [[] for _ in range(_BUCKETS)]
        """The places of each bucket's pieces."""
        self._sizes = np.zeros(_BUCKETS, np.int64)
        self.rows, self.part_rows, self._source = 0, PART_ROWS, ""
        self.notes: dict[str, None] = {}
        self.codebooks: dict[str, Codebook] = {}
        """Those of the first batch, as in a small table. A fit reads them without noise."""

    def deal(self, text: RawTable) -> None:
        if not self.rows:
            self.codebooks = text.codebooks
        people = np.zeros(0, np.uint64)
        if self._unit:
            self._unit = find_column(text.columns, self._unit, text.source, "data.unit")
            people = hashes_of_people(text, self._unit, self.rows)[:, 0]
        self.rows, self._source = self.rows + len(text), text.source
        self.part_rows = min(PART_ROWS, PART_CELLS // len(text.columns))
        self.notes |= dict.fromkeys(text.notes)
        if self.rows > MAX_ROWS:
            raise UsageError(f"{text.source} is over the limit of {MAX_ROWS:,} rows. Use a part.")
        whole = _Part(text, row_hashes.of_rows(text), people)
        buckets = (whole.unit_hashes % _BUCKETS).astype(np.uint8)
        order, sizes = buckets.argsort(kind="stable"), np.bincount(buckets, minlength=_BUCKETS)
        self._sizes += sizes
        for bucket, rows in enumerate(np.split(order, sizes.cumsum()[:-1])):
            if len(rows):
                self._buckets[bucket].append(len(self._pieces))
                self._pieces.append(whole.take(rows))

    def parts(self) -> Iterator[_Part]:
        if self._sizes.max() > _MOST_PART_ROWS:
            raise UsageError(
                f"{self._source} has millions of equal rows, or of one person's. Use a part."
            )
        groups = (self._sizes.cumsum() - 1) // self.part_rows
        for group in np.unique(groups[self._sizes > 0]):
            places = (
                k for bucket in np.flatnonzero(groups == group) for k in self._buckets[bucket]
            )
            part = _Part.joined([self._pieces[place] for place in places])
            if self._unit:  # Two spellings of an id may have been in different batches.
                require_one_spelling(part.text.columns[self._unit], self._source)
            yield part
