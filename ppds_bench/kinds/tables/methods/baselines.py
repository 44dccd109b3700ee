"""The floors for tables."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.parts.method import Batches, Fit, Method, State
from ppds_bench.core.settings import Count
from ppds_bench.core.tables.grid import grid_of
from ppds_bench.kinds.tables.methods import bins, network
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release


@dataclass(frozen=True)
class Independent(network.NetworkMethod):
    """Each column by its own noised counts, with no tie to any other."""

    bins: Count

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("marginals", "adaptive"),))

    def fit(self, data: PrivateData, run: Fit) -> State:
        binned = bins.measured(data.marginals("marginals"), data.schema, run, 1.0, self.bins)
        alone = [network.Conditional(c, (), bins.shares(b)[None]) for c, b in enumerate(binned)]
        return network.state_of(alone, binned)


@dataclass(frozen=True)
class Noise(Method):
    """Every code of a column alike. It reads no row."""

    cpu_only: ClassVar[bool] = True

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan()

    def fit(self, data: PrivateData, run: Fit) -> State:
        return {}

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        random, grids = network.public_random(), map(grid_of, bins.table_of(schema).columns)
        count = len(labels)
        values = [
            g.decode(random.integers(g.size, size=count), random.random(count)) for g in grids
        ]
        yield torch.from_numpy(np.stack(values, 1)), labels
