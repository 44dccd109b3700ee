"""CIFAR-10, from Parquet files or from torchvision's copy. Its rows are known by their content."""

import functools
import hashlib
import io
import logging
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ppds_bench.core import Records, UsageError, registry
from ppds_bench.core.facts import ReadOptions
from ppds_bench.kinds.images import idx
from ppds_bench.kinds.images.readers import parquet, splits

Part = Literal["train", "test"]
Rows = tuple[NDArray[np.uint8], NDArray[np.int64]]
SHAPE = (3, 32, 32)
DIGESTS = {
    "train": "55a61f79a40ece2ceda9fb5f9f7078f6ea2fc4952489cef56682bcf92cfcc260",
    "test": "325704b01eb92e1e2a6215ae6a916bb7db7de054af0c496be1c7be2e0fcfbf5f",
}
"""Of the rows' own digests, sorted and joined. A row is its label's byte, and then its pixels'."""
_FOLDER = "CIFAR10"


def cifar10(data_dir: Path | None, part: Part) -> Records:
    x, y = _sorted(data_dir or idx.downloaded(_FOLDER, "cifar-10-batches-py"), part)
    return Records(np.divide(x, 255, dtype=np.float32), y.copy())


@functools.lru_cache(maxsize=2)
def _sorted(root: Path, part: Part) -> Rows:
    """Copies differ in the order of their rows, so the rows' digests give the order."""
    homes = [home for home in sorted(root.glob("*")) if idx.letters(home.name) == "cifar10"]
    home = next(iter(homes), root)
    files = [
        f for f in parquet.files_in(home) if splits.mentioned(f.stem) == splits.mentioned(part)
    ]
    x, y = _of_parquet(files) if files else _of_publisher(home, part)
    digests = [
        hashlib.sha256(bytes([k]) + row.tobytes()).digest() for row, k in zip(x, y, strict=True)
    ]
    order = sorted(range(len(y)), key=digests.__getitem__)
    if hashlib.sha256(b"".join(digests[row] for row in order)).hexdigest() != DIGESTS[part]:
        problem = f"The {part} images in {home} are not those that ppds knows as CIFAR-10's"
        if files:
            raise UsageError(f"{problem}: there are {len(y):,}. Replace them with a fresh copy.")
        logging.getLogger(__name__).warning(
            f"Warning. {problem}, but pass its publisher's checksums."
        )
    return x[order], y[order]


def _of_parquet(files: list[Path]) -> Rows:
    found, classes = (
        parquet.read(files, ReadOptions()),
        registry.built_in("dataset")["cifar10"].fields["classes"],
    )
    x = np.empty((len(found.labels), *SHAPE), np.uint8)
    try:
        for row, packed in zip(x, found.images, strict=True):
            assert isinstance(packed, parquet.Packed)
            row[:] = np.asarray(Image.open(io.BytesIO(packed.content), formats=["PNG"])).transpose(
                2, 0, 1
            )
        return x, np.array([classes.index(name) for name in found.labels])
    except (OSError, ValueError):
        raise UsageError(
            f"{files[0].parent} does not hold CIFAR-10. Replace it with a fresh copy."
        ) from None


def _of_publisher(home: Path, part: Part) -> Rows:
    """torchvision checks each file's MD5 before it unpickles it."""
    from torchvision import datasets

    try:
        loaded = datasets.CIFAR10(home, train=part == "train")
    except RuntimeError:
        raise UsageError(
            f"CIFAR-10 is missing from {home}, or is damaged. Put its Parquet files in a folder "
            f"cifar10 "
            "there, or leave out --data-dir and PPDS_DATA_DIR to download the dataset."
        ) from None
    return loaded.data.transpose(0, 3, 1, 2), np.array(loaded.targets)
