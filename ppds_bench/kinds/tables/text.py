"""A table as the text of its cells."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ppds_bench.kinds.tables.columns import LARGEST, Labels
from ppds_bench.kinds.tables.spelling.dates import DateTexts
from ppds_bench.kinds.tables.spelling.numbers import Decimal, NumberTexts
from ppds_bench.kinds.tables.spelling.times import TimeTexts

_SPACES = "".join(filter(str.isspace, map(chr, range(ord("\u3000") + 1))))
"""All that `str.strip` removes."""


def _narrow(index: NDArray[Any], count: int) -> NDArray[Any]:
    """Places among `count` texts, in the smallest type that holds them."""
    return index.astype(np.min_scalar_type(-count), copy=False)


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. Row i holds `distinct[index[i]]`. Some of the texts may be in no row."""

    distinct: pa.Array
    index: NDArray[Any]
    decimal: Decimal = "point"

    @classmethod
    def of(
        cls, texts: pa.Array | pa.ChunkedArray | Sequence[str], index: NDArray[Any] | None = None
    ) -> Self:
        """The column whose row i holds `texts[index[i]]`, or else `texts[i]`.

        Spaces around a text are dropped, and texts that look alike become one.
        """
        is_arrow = isinstance(texts, pa.Array | pa.ChunkedArray)
        given: Any = texts if is_arrow else pa.array(texts, pa.string())
        are_distinct = index is None
        if index is None:
            encoded = given.dictionary_encode()
            encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
            given, index = encoded.dictionary, encoded.indices.to_numpy()
        cleaned = _cleaned(given)
        if are_distinct and cleaned.equals(given):
            return cls(cleaned, _narrow(index, len(cleaned)))
        merged = cleaned.dictionary_encode()
        places = _narrow(merged.indices.to_numpy(), len(merged.dictionary))
        return cls(merged.dictionary, places[index])

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> Self:
        """The rows of all the parts, in their order."""
        merged = pa.concat_arrays([part.distinct for part in parts]).dictionary_encode()
        places = _narrow(merged.indices.to_numpy(), len(merged.dictionary))
        starts = np.cumsum([len(part.distinct) for part in parts])[:-1]
        pairs = zip(np.split(places, starts), parts, strict=True)
        index = np.concatenate([own[part.index] for own, part in pairs])
        return cls(merged.dictionary, index, parts[0].decimal)

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """These rows. If they are few, the texts of all other rows are dropped."""
        index = self.index[rows]
        if len(index) >= len(self.distinct):
            return replace(self, index=index)
        return replace(self, index=index).compact()

    def compact(self) -> Self:
        """The same rows, without the texts that none of them holds."""
        held, index = np.unique(self.index, return_inverse=True)
        return replace(self, distinct=self.distinct.take(held), index=_narrow(index, len(held)))

    @cached_property
    def texts(self) -> list[str]:
        texts: list[str] = self.distinct.to_pylist()
        return texts

    @cached_property
    def numbers(self) -> NumberTexts:
        return NumberTexts(self.distinct, self.decimal)

    @cached_property
    def dates(self) -> DateTexts:
        return DateTexts(self.distinct)

    @cached_property
    def times(self) -> TimeTexts:
        return TimeTexts(self.distinct)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """The rows that hold each text."""
        return np.bincount(self.index, minlength=len(self.distinct))

    def places_in(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """Each distinct text's place among these, or -1."""
        places = compute.index_in(self.distinct, pa.array(texts, pa.string()))
        return np.array(places.fill_null(-1), np.int64)

    def hashes(self, salt: str) -> NDArray[np.uint64]:
        """Four words for each distinct text. The ways to write one number hash alike."""
        values = self.numbers.values
        is_number = np.abs(values) < LARGEST
        texts = np.empty(len(values), object)
        texts[is_number] = list(map(repr, values[is_number].tolist()))
        texts[~is_number] = self.distinct.filter(~is_number).to_numpy(zero_copy_only=False)
        joined = b"".join([hashlib.sha256(f"{salt}\0{text}".encode()).digest() for text in texts])
        return np.frombuffer(joined, ">u8").reshape(-1, 4).astype(np.uint64)


def _cleaned(texts: pa.Array) -> pa.Array:
    texts = compute.utf8_trim(texts.fill_null(""), _SPACES)
    texts = compute.replace_substring(texts, "\r\n", "\n")
    has_accents = compute.invert(compute.string_is_ascii(texts))
    composed = [unicodedata.normalize("NFC", t) for t in texts.filter(has_accents).to_pylist()]
    if not composed:
        return texts
    return compute.replace_with_mask(texts, has_accents, pa.array(composed, pa.string()))


class Codebook(NamedTuple):
    """What a file says of a column, beside its cells."""

    file_type: str = ""
    """Its Arrow type. Like the header, it is public."""
    order: tuple[str, ...] = ()
    """The texts of an ordered type, from the lowest. Only their order is public."""
    labels: Labels = ()
    missing: tuple[str, ...] = ()
    """These two may have been made from the rows, so only a draft shows them."""


@dataclass(frozen=True, eq=False)
class RawTable:
    """A table, or a batch of its rows."""

    source: str
    """The file, for messages."""
    columns: dict[str, Cells]
    notes: tuple[str, ...] = ()
    codebooks: dict[str, Codebook] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Sequence["RawTable"]) -> "RawTable":
        first = parts[0]
        if len(parts) == 1:
            return first
        columns = {name: Cells.joined([p.columns[name] for p in parts]) for name in first.columns}
        notes = dict.fromkeys(note for part in parts for note in part.notes)
        return replace(first, columns=columns, notes=tuple(notes))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).index)

    def take(self, rows: NDArray[Any] | slice) -> Self:
        return replace(self, columns={n: cells.take(rows) for n, cells in self.columns.items()})

    def without(self, dropped: NDArray[np.bool_]) -> Self:
        """The table without these rows, and without the texts that only they hold."""
        if not dropped.any():
            return self
        kept = self.take(~dropped).columns
        return replace(self, columns={name: cells.compact() for name, cells in kept.items()})
