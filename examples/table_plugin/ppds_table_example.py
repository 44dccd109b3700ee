"""A small but whole method for tables in ppds. Copy this folder to start your own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from ppds_bench import ArrayMethod, CountingHandle, Plan, Release, Schema, TableSchema


@dataclass(frozen=True)
class NaiveBayes(ArrayMethod):
    """The target by its noised counts, and each other column given the target"""

    threshold: float = 1.0
    """Counts below so many deviations of their noise are taken for 0."""

    takes: ClassVar[tuple[str, ...]] = ("tables",)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("counts", "adaptive"),))

    def fit_arrays(
        self, data: CountingHandle, random: np.random.Generator
    ) -> dict[str, np.ndarray]:
        table, counts = cast(TableSchema, data.schema), data.marginals("counts")
        root, share, state = table.target or 0, 1 / len(table.sizes), {}
        for column in range(len(table.sizes)):
            noised = counts.measure((root,) if column == root else (root, column), share)
            kept = np.where(noised > self.threshold * counts.deviation(share), noised, 1e-9)
            state[str(column)] = kept / kept.sum(axis=-1, keepdims=True)
        return state

    def sample_arrays(
        self, state: dict[str, np.ndarray], schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[np.ndarray]:
        table = cast(TableSchema, schema)
        root = table.target or 0
        codes = np.empty((count, len(table.sizes)), int)
        codes[:, root] = random.choice(table.sizes[root], count, p=state[str(root)])
        for value in range(table.sizes[root]):
            rows = np.flatnonzero(codes[:, root] == value)
            for column, size in enumerate(table.sizes):
                if column != root:
                    codes[rows, column] = random.choice(
                        size, len(rows), p=state[str(column)][value]
                    )
        yield table.decoded(codes, random)
