"""Sampling for the methods whose generator is one synthetic table, of codes or of bins."""

from collections.abc import Iterator, Sequence

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Codes, Floats
from ppds_bench.core.interfaces.method import ArrayMethod, ArrayState
from ppds_bench.kinds.tables.methods import bins
from ppds_bench.kinds.tables.methods.bayes_net import BATCH

ROWS = "rows"
"""The table's name in a generator. It has a line for each column."""


def repeated(
    state: ArrayState, sizes: Sequence[int], count: int, random: np.random.Generator
) -> Iterator[Codes]:
    """Batches of the stored rows, shuffled. A batch holds each row equally often, within one."""
    rows = state[ROWS].astype(np.int16)
    # The compiled sampler checks no index, and an export may come from anyone.
    is_shaped = rows.ndim == 2 and len(rows) == len(sizes) and rows.size > 0
    if not is_shaped or rows.min() < 0 or (rows.max(1) >= sizes).any():
        raise ValueError("its rows do not suit the columns")
    for start in range(0, count, BATCH):
        chosen = np.resize(random.permutation(rows.shape[1]), min(BATCH, count - start))
        yield rows.take(random.permutation(chosen), 1)


def to_state(rows: Codes, binned: Sequence[bins.Bins]) -> ArrayState:
    return bins.to_state(binned) | {ROWS: rows}


class BinnedRowsMethod(ArrayMethod):
    """A method that makes a table of bins. Its `fit_arrays` returns a `to_state`."""

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[Floats]:
        for rows in repeated(state, bins.sizes_in(state, schema), count, random):
            yield bins.decode_bins(state, schema, rows, random)
