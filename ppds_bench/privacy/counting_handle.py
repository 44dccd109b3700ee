"""The part of the handle that counts records. It needs no PyTorch."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np

from ppds_bench.core import PrivacyError, Records, Schema
from ppds_bench.core.records import Coded, SampledRecords
from ppds_bench.core.spill import Spill
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.marginals import LongPart, Marginals, Part
from ppds_bench.privacy.plan import Budget
from ppds_bench.privacy.regressions import RegressionQueries, ValuesPart
from ppds_bench.privacy.row_queries import RowQueries


class CountingHandle:
    """What a method gets in place of the records. Only noised counts come out of it."""

    def __init__(self, records: Records, schema: Schema, ledger: Ledger) -> None:
        self.schema = schema
        self._ledger, self._records = ledger, records
        self._coded = schema.coded(records)

    @property
    def budget(self) -> Budget:
        """A copy, so that nothing a method does to it reaches the ledger."""
        return copy.deepcopy(self._ledger.budget)

    def raw_parts(self) -> Iterator[Records]:
        """All the records themselves, in parts, for a plan that has given up its guarantee."""
        if not self._ledger.budget.plan.raw_access:
            raise PrivacyError("Raw records are only for a plan that declares raw_access.")
        records = self._records
        return records.parts() if isinstance(records, SampledRecords) else iter([records])

    def view(self, view: object) -> "CountingHandle":
        """A handle on records that the kind of data works out from these. It shares the budget."""
        return CountingHandle(*self.schema.viewed(self._records, view), self._ledger)

    def marginals(self, name: str) -> Marginals:
        """The counts of the records' codes, under a release whose mechanism is `adaptive`."""
        release, coded = self._ledger.planned(name, "adaptive"), self._table_codes()
        sizes = coded.sizes
        rows_per_person = 1 if self._records.person is None else coded.records_per_person
        if not isinstance(self._records, SampledRecords):
            part, long_part = _parts(self._records, coded)
            return Marginals(self._ledger, release, [part], sizes, long_part, rows_per_person)
        parts, long_parts = Spill[Part](), Spill[LongPart]()
        for records in self._records.parts():
            part, long_part = _parts(records, self.schema.coded(records))
            parts.append(part)
            for one in long_part:
                long_parts.append(one)
        return Marginals(self._ledger, release, parts, sizes, long_parts, rows_per_person)

    def regressions(self, name: str, columns: Sequence[int]) -> RegressionQueries:
        """What regressions need of these columns, under a release whose mechanism is `adaptive`."""
        release, coded = self._ledger.planned(name, "adaptive"), self._table_codes()
        places = [int(column) for column in columns]
        sizes = [coded.sizes[place] for place in places]
        if not isinstance(self._records, SampledRecords):
            part = _values_part(self._records, coded, places)
            return RegressionQueries(self._ledger, release, [part], sizes)
        parts = Spill[ValuesPart]()
        for records in self._records.parts():
            parts.append(_values_part(records, self.schema.coded(records), places))
        return RegressionQueries(self._ledger, release, parts, sizes)

    def row_queries(self, name: str) -> RowQueries:
        """A method's own questions about the rows, under an `adaptive` release."""
        return RowQueries(self._ledger, name, self._records, self.schema, self._table_codes())

    def _table_codes(self) -> Coded:
        if not self._coded:
            raise PrivacyError("Only data with columns of codes, such as a table, has marginals.")
        return self._coded


def _values_part(records: Records, coded: Coded | None, columns: list[int]) -> ValuesPart:
    """A person's rows share a weight of 1, or weigh less if they are fewer than the bound."""
    assert coded
    weights = None
    if records.person is not None:
        _, person, rows = np.unique(records.person, return_inverse=True, return_counts=True)
        weights = 1 / np.maximum(rows[person], coded.records_per_person)
    values = np.ascontiguousarray(records.x[:, columns].T, np.float64)
    return ValuesPart(coded.codes[columns], values, weights)


def _parts(records: Records, coded: Coded | None) -> tuple[Part, list[LongPart]]:
    """The rows of the people with only one, and any other people's."""
    assert coded
    if records.person is None:
        return Part(coded.codes, None), []
    _, person, rows = np.unique(records.person, return_inverse=True, return_counts=True)
    weight, is_long = 1 / coded.records_per_person, rows[person] > 1
    short = coded.codes.compress(~is_long, 1)
    long = LongPart(coded.codes.compress(is_long, 1), person[is_long])
    return Part(short, np.full(short.shape[1], weight)), [long] if is_long.any() else []
