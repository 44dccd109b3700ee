"""The two baselines for tables: independent columns, and uniform noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import ArrayMethod, ArrayState
from ppds_bench.core.settings import Count
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.methods import bayes_net, bins
from ppds_bench.kinds.tables.methods.clipping import Clipping
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.plan import Plan, Release


@dataclass(frozen=True)
class Independent(bayes_net.BayesNetMethod):
    """Each column by its own noised counts, with no tie to any other."""

    bins: Count

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("marginals", "adaptive"),))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        marginals = data.marginals("marginals")
        clipping = Clipping.choose(marginals, data.schema, 1.0)
        binned = bins.measure_and_bin(marginals, data.schema, 1 - clipping.spent, self.bins)
        alone = [bayes_net.Conditional(c, (), bins.shares(b)[None]) for c, b in enumerate(binned)]
        return bayes_net.to_state(alone, binned) | clipping.to_state(data.schema)


@dataclass(frozen=True)
class Noise(ArrayMethod):
    """Draws each column's codes uniformly. It reads no row."""

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan()

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        return {}

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[Floats]:
        grids = map(typed, table_of(schema).columns)
        values = [
            g.decode(random.integers(g.size, size=count), random.random(count)) for g in grids
        ]
        yield np.stack(values, 1)
