"""The part of the handle that counts a table's rows. It needs no PyTorch."""

import copy

import numpy as np

from ppds_bench.core import PrivacyError, Records, Schema
from ppds_bench.core.tables.grid import encoded, grid_of
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.marginals import Marginals
from ppds_bench.privacy.plan import Budget


class CountingHandle:
    """What a method gets in place of the rows. Only noised counts come out of it."""

    def __init__(self, records: Records, schema: Schema, ledger: Ledger) -> None:
        self.schema = schema
        self._ledger, self._person_of_row = ledger, records.person
        if schema.table:
            self._codes = encoded(schema.table, records.x)

    @property
    def budget(self) -> Budget:
        """A copy, so that nothing a method does to it reaches the ledger."""
        return copy.deepcopy(self._ledger.budget)

    def marginals(self, name: str) -> Marginals:
        """The counts of a table, under a release whose mechanism is `adaptive`."""
        release, table = self._ledger.planned(name, "adaptive"), self.schema.table
        if not table:
            raise PrivacyError("Only a table has marginals.")
        weights = np.ones(self._codes.shape[1])
        if self._person_of_row is not None:
            _, person, rows = np.unique(
                self._person_of_row, return_inverse=True, return_counts=True
            )
            weights /= np.maximum(rows[person], table.rows_per_person)
        sizes = [grid_of(column).size for column in table.columns]
        return Marginals(self._ledger, release, self._codes, sizes, weights)
