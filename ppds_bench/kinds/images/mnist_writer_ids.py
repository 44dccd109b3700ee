"""Who wrote each of MNIST's training digits, from QMNIST (Yadav and Bottou 2019)."""

from pathlib import Path

import numpy as np

from ppds_bench.core import Records
from ppds_bench.data import datasets, sheets
from ppds_bench.data.downloads import DatasetFile, path_of

_NAME = "qmnist-train-labels-idx2-int"
SOURCE = DatasetFile(
    "QMNIST",
    _NAME,
    f"https://raw.githubusercontent.com/facebookresearch/qmnist/master/{_NAME}.gz",
    "bb1b6e1ec7b04fd5696f1ed50b5f58f8ef195118edd5c93c81783df9740b8ac5",
    "",
)


def writers(data_dir: Path | None) -> np.ndarray:
    content = sheets.unpacked(path_of(SOURCE, data_dir))
    return np.frombuffer(content, ">i4", offset=12).reshape(-1, 8)[:, 2].astype(np.int64)


def mnist_by_writer(data_dir: Path | None) -> Records:
    digits, person = datasets.load("mnist", data_dir, "train"), writers(data_dir)
    return Records(digits.x, digits.y, person)[np.argsort(person, kind="stable")]
