"""Records of any kind of data, and the public facts about them."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core.arrays import Codes, Ints
from ppds_bench.core.errors import PrivacyError
from ppds_bench.core.settings import Count

Json = dict[str, Any]
"""A JSON object."""


class Labelled(NamedTuple):
    """Records' values and their class indices.

    Images are float32 in [0, 1], shaped (images, channels, height, width).
    """

    x: NDArray[Any]
    y: Ints


@dataclass(frozen=True, eq=False)
class Records:
    """An array with one entry for each record. The kind of data says what an entry holds."""

    x: NDArray[Any]
    labels: Ints | None = None
    """Each record's class index, if the data has classes."""
    person: Ints | None = None
    """Where the unit of privacy is a person: whose each record is. One person's are adjacent."""

    @staticmethod
    def joined(batches: "list[Records]") -> "Records":
        has_labels = batches[0].labels is not None
        labels = np.concatenate([batch.y for batch in batches]) if has_labels else None
        kind = Records if isinstance(batches[0], SampledRecords) else type(batches[0])
        return kind(np.concatenate([batch.x for batch in batches]), labels)

    @cached_property
    def y(self) -> Ints:
        """The labels, or zeros for code that groups records by class when there are none."""
        return np.zeros(len(self.x), np.int64) if self.labels is None else self.labels

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        labels = None if self.labels is None else self.labels[rows]
        person = None if self.person is None else self.person[rows]
        return replace(self, x=self.x[rows], labels=labels, person=person)

    def read_only(self) -> Labelled:
        """For a plug-in, which must not change what other jobs go on to read."""
        x, y = self.x.view(), self.y.view()
        x.flags.writeable = y.flags.writeable = False
        return Labelled(x, y)

    def digest(self) -> str:
        """A hash of the content, by which the store recognises an input."""
        return self._digest

    def samples_digest(self) -> str:
        """The hash in a record of stored samples. A writer can compute it batch by batch."""
        return self._hash(self.x.shape[1:])

    @cached_property
    def _digest(self) -> str:
        return self._hash(self.x.shape)

    def _hash(self, shape: tuple[int, ...]) -> str:
        content = hashlib.sha256(repr(shape).encode())
        content.update(np.ascontiguousarray(self.x).data)
        content.update(np.ascontiguousarray(self.y).data)
        if self.person is not None:
            content.update(np.ascontiguousarray(self.person).data)
        return content.hexdigest()


@dataclass(frozen=True, eq=False)
class SampledRecords(Records):
    """A sample of training records that do not fit into memory. Scorers and metrics see it alone.

    No mechanism may: how it was drawn depends on the exact number of records.
    """

    parts: Callable[[], Iterator[Records]] = field(kw_only=True)
    """All the records. Each unit of privacy lies whole in one part."""

    def __getitem__(self, rows: Any) -> Any:
        return Records(self.x, self.labels, self.person)[rows]


class Coded(NamedTuple):
    """Records as columns of small whole numbers, whose marginals a method may measure."""

    codes: Codes
    """A row for each column. A record's codes depend on that record alone."""
    sizes: list[int]
    """The number of codes of each column."""
    records_per_person: int = 1
    """A person with more records than this weighs no more than one with this many."""


@dataclass(frozen=True)
class Schema:
    """What a method may know about a dataset without spending any budget.

    A kind of data that has more to say adds fields in a subclass.
    """

    shape: tuple[Count, ...] = ()
    """Of one record's array, such as an image's channels, height and width."""
    classes: tuple[str, ...] = ()
    size: int = 0
    """The declared or noised number of records, or of people where they are the unit."""

    MOST_VALUES: ClassVar[int] = 2**31
    """In all the samples of a run, which the scorers hold in memory: 8.6 GB of float32."""
    ALLOWS_NAN: ClassVar[bool] = False
    """Whether NaN stands for a missing value."""
    ONLY_VIEWS: ClassVar[bool] = False
    """Whether a record spans several entries of `x`, so that only its views may be asked about."""

    @property
    def features(self) -> int:
        return math.prod(self.shape)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def most_samples(self) -> int:
        return self.MOST_VALUES // self.features

    def signature(self) -> object:
        """What two fits on one dataset share, whatever their settings."""
        return self.shape, self.classes

    def as_json(self) -> Json:
        """All its fields, as the records of fits and samples hold them."""
        return asdict(self)

    def key_fields(self) -> Json:
        """The fields that a subclass adds, as the keys of stored work name them."""
        return {k: v for k, v in asdict(self).items() if k not in ("shape", "classes", "size")}

    def coded(self, records: Records) -> Coded | None:
        """The records as codes, if this data has marginals. Mechanisms then see only those."""
        return None

    def viewed(self, records: Records, view: object) -> "tuple[Records, Schema]":
        """Other records that are worked out from these, if this data has views, and their schema.

        Each must depend on one unit's records alone, and be counted as that unit's.
        """
        raise PrivacyError("This data has no views.")

    def records(self, x: NDArray[Any], y: Ints | None = None) -> Records:
        """A batch that a generator drew, as records."""
        return Records(np.ascontiguousarray(x), y if self.classes else None)
