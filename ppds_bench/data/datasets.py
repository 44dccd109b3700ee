"""The built-in datasets, and the splits that the benchmark uses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records
from ppds_bench.data import idx

SELECTION_SIZE = 10_000


@dataclass(frozen=True)
class Splits:
    train: Records
    selection: Records
    """Training records that choose the CNN's rate. No classifier trains on them."""
    test: Records


def load(name: str, data_dir: Path | None) -> tuple[Records, Records]:
    """A dataset's whole training set and its test set."""
    return _digits() if name == "digits" else idx.load(idx.SOURCES[name], data_dir)


def split(train: Records, test: Records, size: int, *, hold_out: bool) -> Splits:
    """Keep `size` training records. The splits are the same whatever the run's seed.

    With `hold_out`, for classifiers that will meet the training records themselves, those leave
    out the selection split.
    """
    order = _shuffled(len(train))
    selected = max(min(SELECTION_SIZE, len(train) // 6), 1)
    kept = order[: min(size, len(train) - selected) if hold_out else size]
    subset = train if len(kept) == len(train) else train[np.sort(kept)]
    return Splits(subset, train[order[-selected:]], test)


def _shuffled(count: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).permutation(count)


def _digits() -> tuple[Records, Records]:
    from sklearn.datasets import load_digits

    digits = load_digits()
    records = Records((digits.images[:, None] / 16).astype(np.float32), digits.target.astype(int))
    order, size = _shuffled(len(records)), len(records) * 4 // 5
    return records[order[:size]], records[order[size:]]
