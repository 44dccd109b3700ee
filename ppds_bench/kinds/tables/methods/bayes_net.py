"""A Bayesian network, which draws each column's code given some earlier columns' codes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Codes, Floats
from ppds_bench.core.interfaces.method import ArrayMethod, ArrayState
from ppds_bench.kinds.tables.methods import bins
from ppds_bench.kinds.tables.methods.quantile_sampling import draw_codes

BATCH = 250_000


class Conditional(NamedTuple):
    column: int
    parents: tuple[int, ...]
    chances: Floats
    """A row for each combination of the parents' codes."""


def drawn(conditionals: Sequence[Conditional], count: int, random: np.random.Generator) -> Codes:
    codes = np.zeros((len(conditionals), count), np.int16)
    sizes = {column: chances.shape[1] for column, _, chances in conditionals}
    for column, parents, chances in conditionals:
        groups = np.zeros(count, np.int64)
        for parent in parents:
            groups = groups * sizes[parent] + codes[parent]
        order, shifts = random.permutation(count), random.random(len(chances))
        draw_codes(groups, chances, order, shifts, codes[column])
    return codes


def to_state(conditionals: Sequence[Conditional], binned: Sequence[bins.Bins]) -> ArrayState:
    state = bins.to_state(binned)
    for turn, (column, parents, chances) in enumerate(conditionals):
        state[f"axes.{turn}"] = np.array([*parents, column], np.int64)
        state[f"chances.{turn}"] = chances
    return state


class BayesNetMethod(ArrayMethod):
    """A method that samples from a Bayesian network. Its `fit_arrays` returns a `to_state`."""

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[Floats]:
        conditionals, sizes = [], bins.sizes_in(state, schema)
        for turn in range(schema.features):
            *parents, column = state[f"axes.{turn}"].tolist()
            # The compiled sampler checks no index, and an export may come from anyone.
            shape = np.prod([sizes[parent] for parent in parents], dtype=int), sizes[column]
            chances = state[f"chances.{turn}"].astype(np.float64).reshape(shape)
            conditionals.append(Conditional(column, tuple(parents), chances))
        if sorted(conditional.column for conditional in conditionals) != list(range(len(sizes))):
            raise ValueError("it does not draw each column once")
        for start in range(0, count, BATCH):
            codes = drawn(conditionals, min(BATCH, count - start), random)
            yield bins.decode_bins(state, schema, codes, random)
