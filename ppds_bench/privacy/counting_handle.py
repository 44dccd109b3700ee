"""The part of the handle that counts records. It needs no PyTorch."""

import copy

import numpy as np

from ppds_bench.core import PrivacyError, Records, Schema
from ppds_bench.core.records import Coded, SampledRecords
from ppds_bench.core.spill import Spill
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.marginals import Marginals, Part
from ppds_bench.privacy.plan import Budget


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

    def marginals(self, name: str) -> Marginals:
        """The counts of the records' codes, under a release whose mechanism is `adaptive`."""
        release, coded = self._ledger.planned(name, "adaptive"), self._coded
        if not coded:
            raise PrivacyError("Only data with columns of codes, such as a table, has marginals.")
        if not isinstance(self._records, SampledRecords):
            return Marginals(self._ledger, release, [_part(self._records, coded)], coded.sizes)
        parts = Spill[Part]()
        for records in self._records.parts():
            parts.append(_part(records, self.schema.coded(records)))
        return Marginals(self._ledger, release, parts, coded.sizes)


def _part(records: Records, coded: Coded | None) -> Part:
    assert coded
    if records.person is None:
        return Part(coded.codes, None)
    _, person, rows = np.unique(records.person, return_inverse=True, return_counts=True)
    return Part(coded.codes, 1 / np.maximum(rows[person], coded.records_per_person))
