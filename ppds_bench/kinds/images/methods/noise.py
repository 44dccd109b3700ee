"""The baseline that bounds every score from below: uniform noise."""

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
class Noise(Method):
    """Uniform pixels under arbitrary labels. It reads no record, so it spends nothing."""

    cpu_only: ClassVar[bool] = True

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan()

    def fit(self, data: PrivateData, run: Fit) -> State:
        return {}

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for batch in labels.split(SAMPLE_BATCH):
            yield torch.rand(len(batch), *schema.shape), batch

    def decoder(self, state: State, schema: Schema) -> Decoder:
        return lambda labels: torch.rand(len(labels), *schema.shape)

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        return torch.zeros(len(y))
