"""The small digits that ship with scikit-learn."""

from pathlib import Path
from typing import Literal

import numpy as np
from sklearn.datasets import load_digits

from ppds_bench.core import Records
from ppds_bench.data.datasets import shuffled


def digits(data_dir: Path | None, part: Literal["train", "test"]) -> Records:
    found = load_digits()
    records = Records((found.images[:, None] / 16).astype(np.float32), found.target.astype(int))
    order, size = shuffled(len(records)), len(records) * 4 // 5
    return records[order[:size] if part == "train" else order[size:]]
