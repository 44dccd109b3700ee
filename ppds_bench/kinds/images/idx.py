"""MNIST and Fashion-MNIST, from IDX files whose content is known by checksum."""

import gzip
import hashlib
import re
import socket
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import platformdirs

from ppds_bench.core import Records, UsageError

FILES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)
_LARGEST_FILE = 16 + 60_000 * 28 * 28
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Archive:
    folder: str
    """torchvision's name for the dataset, and for its folder."""
    checksums: tuple[str, ...]
    """MD5 of each of `FILES`, uncompressed."""


ARCHIVES = {
    "mnist": Archive(
        "MNIST",
        (
            "6bbc9ace898e44ae57da46a324031adb",
            "a25bea736e30d166cdddb491f175f624",
            "2646ac647ad5339dbf082846283269ea",
            "27ae3e4e09519cfbb04c329615203637",
        ),
    ),
    "fashion_mnist": Archive(
        "FashionMNIST",
        (
            "f4a8712d7a061bf5bd6d2ca38dc4d50a",
            "9018921c3c673c538a1fc5bad174d6f9",
            "8181f5470baa50b63fa0f6fddb340f0a",
            "15d484375f8d13e6eb1aabb0c3f46965",
        ),
    ),
}


def load(archive: Archive, data_dir: Path | None, part: Literal["train", "test"]) -> Records:
    """The training or the test records. Nothing is written to `data_dir`."""
    root = data_dir or downloaded(archive.folder, archive.folder)
    try:
        paths = _find(archive, root)
    except OSError as error:
        raise UsageError(f"Cannot read {root}: {error.strerror}. Check --data-dir.") from None
    files = (0, 1) if part == "train" else (2, 3)
    return _records(*(_read(archive, paths[i], archive.checksums[i]) for i in files))


def mnist(data_dir: Path | None, part: Literal["train", "test"]) -> Records:
    return load(ARCHIVES["mnist"], data_dir, part)


def fashion_mnist(data_dir: Path | None, part: Literal["train", "test"]) -> Records:
    return load(ARCHIVES["fashion_mnist"], data_dir, part)


def _records(images: bytes, labels: bytes) -> Records:
    count, height, width = np.frombuffer(images, ">u4", 3, offset=4)
    pixels = np.frombuffer(images, np.uint8, offset=16).reshape(count, 1, height, width)
    classes = np.frombuffer(labels, np.uint8, offset=8)
    return Records(np.divide(pixels, 255, dtype=np.float32), classes.astype(np.int64))


def letters(name: str) -> str:
    return re.sub(r"[-_.\s]", "", name.lower().removesuffix(".gz"))


def _find(archive: Archive, root: Path) -> list[Path]:
    """Look in ROOT/NAME/raw, ROOT/NAME, ROOT/raw and ROOT, ignoring case and separators."""

    def named(folder: Path, name: str) -> list[Path]:
        visible = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        return [path for path in visible if letters(path.name) == letters(name)]

    homes = [path for path in named(root, archive.folder) if path.is_dir()] or [root]
    folders = [path for home in homes for path in (*named(home, "raw"), home) if path.is_dir()]
    paths = []
    for name in FILES:
        found = [path for folder in folders for path in named(folder, name) if path.is_file()]
        if not found:
            raise UsageError(
                f"{name} (or {name}.gz) is missing from {root / archive.folder / 'raw'}. "
                "Put it there, or leave out --data-dir and PPDS_DATA_DIR to download the dataset."
            )
        paths.append(found[0])
    return paths


def _read(archive: Archive, path: Path, checksum: str) -> bytes:
    remedy = "Replace it with a fresh copy."
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content: bytes = file.read(_LARGEST_FILE + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"{path} is truncated or corrupt ({error}). {remedy}") from None
    if hashlib.md5(content, usedforsecurity=False).hexdigest() != checksum:
        raise UsageError(
            f"{path} fails its checksum: it is truncated, corrupt or not {archive.folder}'s. "
            + remedy
        )
    return content


def downloaded(name: str, made: str) -> Path:
    """The user's cache, holding the folder that torchvision's class `name` has `made`.

    A download appears there whole or not at all.
    """
    cache = platformdirs.user_cache_path("ppds")
    if (cache / made).is_dir():
        return cache
    from torchvision import datasets

    timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_TIMEOUT_SECONDS)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache, prefix=".download") as scratch:
            getattr(datasets, name)(scratch, download=True)
            if not (cache / made).is_dir():
                (Path(scratch) / made).rename(cache / made)
    except (OSError, RuntimeError) as error:
        reason = str(error).strip().splitlines()[-1]
        raise UsageError(
            f"Could not download {name} ({reason}). Check the network, "
            "point --data-dir at its files, or use dataset=digits."
        ) from None
    finally:
        socket.setdefaulttimeout(timeout)
    return cache
