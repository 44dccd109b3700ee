"""The part of the handle that counts records. It needs no PyTorch."""

import copy

import numpy as np

from ppds_bench.core import PrivacyError, Records, Schema
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.marginals import Marginals
from ppds_bench.privacy.plan import Budget


class CountingHandle:
    """What a method gets in place of the records. Only noised counts come out of it."""

    def __init__(self, records: Records, schema: Schema, ledger: Ledger) -> None:
        self.schema = schema
        self._ledger, self._person_of_row = ledger, records.person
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
        weights = np.ones(coded.codes.shape[1])
        if self._person_of_row is not None:
            _, person, rows = np.unique(
                self._person_of_row, return_inverse=True, return_counts=True
            )
            weights /= np.maximum(rows[person], coded.records_per_person)
        return Marginals(self._ledger, release, coded.codes, coded.sizes, weights)
