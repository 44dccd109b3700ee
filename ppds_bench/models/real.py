"""The baseline that bounds every score from above: the real records."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Decoder, Fit, Method, State
from ppds_bench.models.training import SAMPLE_BATCH
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan


@dataclass(frozen=True)
class Real(Method):
    """The real records themselves, each at most once."""

    cpu_only: ClassVar[bool] = True

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan(raw_access="these are the real records")

    def fit(self, data: PrivateData, run: Fit) -> State:
        return dict(zip("xy", data.raw(), strict=True))

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for rows in torch.randperm(len(state["y"]))[: len(labels)].split(SAMPLE_BATCH):
            yield state["x"][rows], state["y"][rows]

    def decoder(self, state: State, schema: Schema) -> Decoder:
        def decode(labels: Tensor) -> Tensor:
            chances = (labels[:, None] == state["y"]) + 1e-9  # A class may have no record.
            return state["x"][torch.multinomial(chances, 1)[:, 0]]

        return decode

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        return -torch.cdist(x.flatten(1), state["x"].flatten(1)).amin(1)
