"""CIFAR-10, from Parquet files or from the publisher's. Its rows are known by their content."""

import functools
import hashlib
import io
import logging
import pickle
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ppds_bench.core import Records, UsageError, registry
from ppds_bench.data import downloads
from ppds_bench.kinds.images import idx
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import parquet, splits

Part = Literal["train", "test"]
Rows = tuple[NDArray[np.uint8], NDArray[np.int64]]
SHAPE = (3, 32, 32)
DIGESTS = {
    "train": "55a61f79a40ece2ceda9fb5f9f7078f6ea2fc4952489cef56682bcf92cfcc260",
    "test": "325704b01eb92e1e2a6215ae6a916bb7db7de054af0c496be1c7be2e0fcfbf5f",
}
"""Of the rows' own digests, sorted and joined. A row is its label's byte, and then its pixels'."""
HUB = "https://huggingface.co/datasets/uoft-cs/cifar10/resolve/main/plain_text"
PUBLISHER = downloads.Remote(
    "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz",
    "cifar-10-batches-py",
    "md5:c58f30108f718f92721af3b95e74349a",
    unpack="tar",
)
BATCHES = {
    "train": {
        "data_batch_1": "c99cafc152244af753f735de768cd75f",
        "data_batch_2": "d4bba439e000b95fd0a9bffe97cbabec",
        "data_batch_3": "54ebc095f3ab1f0389bbae665268c751",
        "data_batch_4": "634d18415352ddfa80567beed471001a",
        "data_batch_5": "482c414d41f54cd18b22e5b47cb7c3cb",
    },
    "test": {"test_batch": "40351d587109b95175f43aff81a1287e"},
}
"""MD5 of the publisher's files. These, and the archive's, are as torchvision has them."""


def cifar10(data_dir: Path | None, part: Part) -> Records:
    if data_dir:
        home, files = _found(data_dir, part)
    else:
        # Both parts, so that a run does not need the network once it has begun.
        path = {"train": _downloaded("train"), "test": _downloaded("test")}[part]
        home, files = path.parent, (path,) if path.is_file() else ()
    x, y = _sorted(home, files, part)
    return Records(np.divide(x, 255, dtype=np.float32), y.copy())


def _found(root: Path, part: Part) -> tuple[Path, tuple[Path, ...]]:
    """The dataset's folder, and the part's Parquet files if it has any."""
    homes = [
        home for home in sorted(root.glob("*")) if idx.normalise_filename(home.name) == "cifar10"
    ]
    home, split = next(iter(homes), root), splits.mentioned(part)
    return home, tuple(f for f in parquet.files_in(home) if splits.mentioned(f.stem) == split)


def _downloaded(part: Part) -> Path:
    """Hugging Face comes first, because the publisher's host is throttled."""

    def is_right(file: Path) -> bool:
        try:
            return _order(_of_parquet([file]))[1] == DIGESTS[part]
        except UsageError:
            return False

    name = f"{part}-00000-of-00001.parquet"
    hub = downloads.Remote(f"{HUB}/{name}", f"cifar10/{name}", is_right=is_right)
    return downloads.fetch("CIFAR-10", [hub, PUBLISHER], idx.REMEDY)


def _order(rows: Rows) -> tuple[list[int], str]:
    """Copies differ in the order of their rows, so the rows' digests give the order.

    With it comes the digest of the whole, as in `DIGESTS`.
    """
    digests = [
        hashlib.sha256(bytes([k]) + row.tobytes()).digest() for row, k in zip(*rows, strict=True)
    ]
    order = sorted(range(len(digests)), key=digests.__getitem__)
    return order, hashlib.sha256(b"".join(digests[row] for row in order)).hexdigest()


@functools.lru_cache(maxsize=2)
def _sorted(home: Path, files: tuple[Path, ...], part: Part) -> Rows:
    x, y = _of_parquet(list(files)) if files else _of_publisher(home, part)
    order, digest = _order((x, y))
    if digest != DIGESTS[part]:
        problem = f"The {part} images in {home} are not those that ppds knows as CIFAR-10's"
        if files:
            raise UsageError(f"{problem}: there are {len(y):,}. Replace them with a fresh copy.")
        logging.getLogger(__name__).warning(
            f"Warning. {problem}, but pass its publisher's checksums."
        )
    return x[order], y[order]


def _of_parquet(files: list[Path]) -> Rows:
    found, classes = (
        parquet.read(files, ImageOptions()),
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
    """Unpickling can run code, so only bytes that have the publisher's MD5 are unpickled."""
    batches = []
    for name, checksum in BATCHES[part].items():
        try:
            content = (home / PUBLISHER.kept / name).read_bytes()
        except OSError:
            content = b""
        if hashlib.md5(content, usedforsecurity=False).hexdigest() != checksum:
            raise UsageError(
                f"CIFAR-10 is missing from {home}, or is damaged. Put its Parquet files in a "
                "folder cifar10 there, or leave out --data-dir and PPDS_DATA_DIR to download the "
                "dataset."
            )
        batches.append(pickle.loads(content, encoding="latin1"))
    x, y = (np.concatenate([batch[key] for batch in batches]) for key in ("data", "labels"))
    return x.reshape(-1, *SHAPE), y
