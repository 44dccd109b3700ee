"""The baseline for genomes: each site by its own noised frequency."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Fit, Method, State
from ppds_bench.kinds.genomes.methods import model
from ppds_bench.kinds.genomes.methods.queries import PLAN, Groups, Queries
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan

_POPULATIONS_SHARE = 0.03


@dataclass(frozen=True)
class Independent(Method):
    """Each site by its own noised frequency, whatever the other sites and the population."""

    cpu_only: ClassVar[bool] = True

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return PLAN

    def fit(self, data: PrivateData, run: Fit) -> State:
        queries, sites = Queries(data), data.schema.shape[1]
        halves, shares, left = Groups(np.full((1, sites), 0.5)), np.ones((1, 1)), 1.0
        if data.schema.classes:
            shares, left = queries.shares(halves, _POPULATIONS_SHARE), 1 - _POPULATIONS_SHARE
        frequencies = (0.5 + queries.means(halves, queries.radius, left).rows).clip(0, 1)
        offsets = np.zeros((len(shares), sites))
        return model.Mixture(shares, frequencies, offsets, np.zeros(sites)).state()

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        return model.sampled(state, schema, labels)
