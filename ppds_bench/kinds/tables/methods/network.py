"""A generator that draws each column's code given some earlier columns' codes."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.parts.method import Batches, Method, State
from ppds_bench.core.tables.grid import Codes
from ppds_bench.kinds.tables.methods import bins, kernels

BATCH = 250_000


class Conditional(NamedTuple):
    column: int
    parents: tuple[int, ...]
    chances: Floats
    """A row for each combination of the parents' codes."""


def public_random() -> np.random.Generator:
    """Seeded from PyTorch's global generator, which is the public stream."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def drawn(conditionals: Sequence[Conditional], count: int, random: np.random.Generator) -> Codes:
    codes = np.zeros((len(conditionals), count), np.int16)
    sizes = {column: chances.shape[1] for column, _, chances in conditionals}
    for column, parents, chances in conditionals:
        groups = np.zeros(count, np.int64)
        for parent in parents:
            groups = groups * sizes[parent] + codes[parent]
        order, shifts = random.permutation(count), random.random(len(chances))
        kernels.draw(groups, chances, order, shifts, codes[column])
    return codes


def state_of(conditionals: Sequence[Conditional], binned: Sequence[bins.Bins]) -> State:
    state = bins.state_of(binned)
    for turn, (column, parents, chances) in enumerate(conditionals):
        state[f"axes.{turn}"] = torch.tensor([*parents, column])
        state[f"chances.{turn}"] = torch.tensor(chances)
    return state


class NetworkMethod(Method):
    """Its `fit` returns a `state_of`."""

    cpu_only: ClassVar[bool] = True

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        conditionals, sizes = [], bins.sizes_in(state, schema)
        for turn in range(schema.features):
            *parents, column = state[f"axes.{turn}"].tolist()
            # The compiled sampler checks no index, and an export may come from anyone.
            shape = np.prod([sizes[parent] for parent in parents], dtype=int), sizes[column]
            chances = state[f"chances.{turn}"].double().numpy().reshape(shape)
            conditionals.append(Conditional(column, tuple(parents), chances))
        if sorted(conditional.column for conditional in conditionals) != list(range(len(sizes))):
            raise ValueError("it does not draw each column once")
        random = public_random()
        for batch in labels.split(BATCH):
            codes = drawn(conditionals, len(batch), random)
            yield bins.values_of(state, schema, codes, random), batch
