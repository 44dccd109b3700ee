"""What the methods for linked tables share: they draw people in batches."""

from collections.abc import Iterator

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import ArrayMethod, ArrayState
from ppds_bench.kinds.linked.people import MOST_ROWS, Tables, places_in_groups
from ppds_bench.kinds.linked.schema import LinkedSchema, linked

_FEWEST, _MOST = 1000, 20_000
"""People in a batch. Shares are matched within a batch, so it may not be small."""


class LinkedMethod(ArrayMethod):
    def draw(
        self, state: ArrayState, schema: LinkedSchema, count: int, random: np.random.Generator
    ) -> Tables:
        raise NotImplementedError

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[Floats]:
        for start in range(0, count, _MOST):
            wanted = min(_MOST, count - start)
            tables = self.draw(state, linked(schema), max(wanted, _FEWEST), random)
            yield tables.with_rows(0, random.permutation(len(tables))[:wanted]).packed().x


def within_limit(tables: Tables, index: int) -> Tables:
    """Without a person's rows past the limit, to which nested counts could multiply."""
    places = places_in_groups(tables.person(index))
    is_within = places.max(initial=0) < MOST_ROWS
    return tables if is_within else tables.with_rows(index, np.flatnonzero(places < MOST_ROWS))
