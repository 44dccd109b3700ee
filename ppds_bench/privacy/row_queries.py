"""A method's own questions about a table's rows. It needs no PyTorch.

The method hands over arrays that are looked up by a row's codes, and no code. Whatever the arrays
hold, a row's part of an answer depends on that row alone.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ppds_bench.core import PrivacyError, Records, Schema
from ppds_bench.core.arrays import Codes, Floats, Ints
from ppds_bench.core.records import Coded, SampledRecords
from ppds_bench.core.spill import Spill
from ppds_bench.privacy import nearest_votes
from ppds_bench.privacy.adaptive_queries import AdaptiveQueries, numbered
from ppds_bench.privacy.ledger import Ledger

_VALUES_AT_ONCE = 2**22


class _Rows(NamedTuple):
    """Some of the rows, with all those of their units."""

    codes: Codes
    person: Ints | None


class RowQueries(AdaptiveQueries):
    def __init__(
        self, ledger: Ledger, name: str, records: Records, schema: Schema, coded: Coded
    ) -> None:
        super().__init__(ledger, name)
        self._sizes, self._rows_per_person = list(coded.sizes), coded.records_per_person
        self._parts = _parts(records, schema, coded)

    def nearest_votes(
        self,
        candidates: ArrayLike,
        embedding: Mapping[int, ArrayLike],
        share: float,
        *,
        by: int | None = None,
        groups: ArrayLike | None = None,
    ) -> Floats:
        """For each candidate, the noised number of rows to which it is the nearest in the L2 norm.

        `embedding` gives some columns a table, with a line of coordinates for each code. A row's
        point is its codes' lines, joined in that order. A cell without a code has zeros.
        `candidates` has a line for each candidate's point. With `by`, a row votes among the
        candidates whose `groups` entry is its code in that column.

        Sensitivity: a row casts one vote or none, so all groups together move by at most 1.
        """
        if (by is None) != (groups is None):
            raise PrivacyError("A vote within groups needs both `by` and `groups`.")
        self._require_columns([*embedding, *([] if by is None else [by])])
        tables = {column: self._coordinates(column, table) for column, table in embedding.items()}
        width = sum(table.shape[1] for table in tables.values())
        public = nearest_votes.Candidates(candidates, groups, width)
        exact = np.zeros(public.count)
        for codes, person in self._parts:
            votes = np.empty(codes.shape[1], np.int64)
            for rows in _spans(len(votes), width):
                points = np.hstack([table[codes[column, rows]] for column, table in tables.items()])
                row_groups = np.zeros(len(points), np.int64) if by is None else codes[by, rows]
                votes[rows] = public.nearest(points, row_groups)
            exact += nearest_votes.counted(votes, public.count, person, self._rows_per_person)
        return self._ledger.release(self._release, exact, 1.0, share=share)

    def _require_columns(self, columns: Iterable[int]) -> None:
        for column in columns:
            if not isinstance(column, int | np.integer) or not 0 <= column < len(self._sizes):
                raise PrivacyError(f"There is no column {column!r}.")

    def _coordinates(self, column: int, table: ArrayLike) -> Floats:
        """The table, and a last line of zeros, at which `ABSENT` points."""
        lines, size = np.array(table, np.float64), self._sizes[column]
        if lines.ndim != 2 or len(lines) != size or not np.isfinite(lines).all():
            raise PrivacyError(f"Column {column} needs {size} lines of finite coordinates.")
        return np.pad(lines, ((0, 1), (0, 0)))


def _parts(records: Records, schema: Schema, coded: Coded) -> Iterable[_Rows]:
    """All the rows, in parts that can be gone through again and again."""
    if not isinstance(records, SampledRecords):
        return [_Rows(coded.codes, numbered(records.person))]
    parts = Spill[_Rows]()
    for part in records.parts():
        coded_part = schema.coded(part)
        assert coded_part
        parts.append(_Rows(coded_part.codes, numbered(part.person)))
    return parts


def _spans(rows: int, width: int) -> Iterator[slice]:
    length = max(_VALUES_AT_ONCE // width, 1)
    return (slice(start, start + length) for start in range(0, rows, length))
