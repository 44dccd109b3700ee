"""The built-in datasets, and the splits that the benchmark uses."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records, registry

SELECTION_SIZE = 10_000
Part = Literal["train", "test"]


@dataclass(frozen=True)
class Splits:
    train: Records
    selection: Records
    """Training records that choose the CNN's rate. No classifier trains on them."""
    read_test: Callable[[], Records]

    @property
    def choosing(self) -> Records:
        """The selection split, under the name whose score jobs keep each record's answer."""
        return self.selection

    @cached_property
    def test(self) -> Records:
        """Read on first use, so that a sweep can choose without it."""
        return self.read_test()


def load(name: str, data_dir: Path | None, part: Part) -> Records:
    """A built-in dataset's whole training set, or its test set."""
    read = pkgutil.resolve_name(registry.built_in("dataset")[name].fields["target"])
    records: Records = read(data_dir, part)
    return records


def split(train: Records, test: Callable[[], Records], size: int, *, hold_out: bool) -> Splits:
    """Keep `size` training units. The splits are the same whatever the run's seed.

    With `hold_out`, for classifiers that will meet the training records themselves, those leave
    out the selection split.
    """
    units = len(train) if train.person is None else int(train.person[-1]) + 1
    order, selected = shuffled(units), max(min(SELECTION_SIZE, units // 6), 1)
    kept = order[: min(size, units - selected) if hold_out else size]

    def of(chosen: NDArray[np.int64]) -> Records:
        return train[chosen if train.person is None else np.isin(train.person, chosen)]

    return Splits(train if len(kept) == units else of(np.sort(kept)), of(order[-selected:]), test)


def shuffled(count: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).permutation(count)
