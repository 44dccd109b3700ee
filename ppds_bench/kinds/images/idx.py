"""MNIST and Fashion-MNIST, from IDX files whose content is known by checksum."""

import gzip
import hashlib
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ppds_bench.core import Records, UsageError
from ppds_bench.data import downloads

FILES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)
REMEDY = "Check the network, point --data-dir at its files, or use dataset=digits."
_LARGEST_FILE = 16 + 60_000 * 28 * 28


@dataclass(frozen=True)
class Archive:
    folder: str
    """torchvision's name for the dataset, and for its folder."""
    checksums: tuple[str, ...]
    """MD5 of each of `FILES`, uncompressed."""
    mirrors: tuple[str, ...] = ()
    packed_checksums: tuple[str, ...] = ()
    """MD5 of each as the mirrors serve it, gzipped. Both are as torchvision has them."""


ARCHIVES = {
    "mnist": Archive(
        "MNIST",
        (
            "6bbc9ace898e44ae57da46a324031adb",
            "a25bea736e30d166cdddb491f175f624",
            "2646ac647ad5339dbf082846283269ea",
            "27ae3e4e09519cfbb04c329615203637",
        ),
        ("https://ossci-datasets.s3.amazonaws.com/mnist/", "http://yann.lecun.com/exdb/mnist/"),
        (
            "f68b3c2dcbeaaa9fbdd348bbdeb94873",
            "d53e105ee54ea40749a09fcbcd1e9432",
            "9fb629c4189551a2d022fa330f9573f3",
            "ec29112dd5afa0611ce80d1b7f02629c",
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
        ("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",),
        (
            "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "25c81989df183df01b3e8a0aad5dffbe",
            "bef4ecab320f06d8554ea6380940ec79",
            "bb300cfdad3c16e7a12a480ee83cd310",
        ),
    ),
}


def load(archive: Archive, data_dir: Path | None, part: Literal["train", "test"]) -> Records:
    """The training or the test records. Nothing is written to `data_dir`."""
    root = data_dir or downloads.cache()
    try:
        found = _find(archive, root) if data_dir or (root / archive.folder).is_dir() else {}
    except OSError as error:
        raise UsageError(f"Cannot read {root}: {error.strerror}. Check --data-dir.") from None
    if data_dir and (name := next((name for name in FILES if name not in found), None)):
        raise UsageError(
            f"{name} (or {name}.gz) is missing from {root / archive.folder / 'raw'}. "
            "Put it there, or leave out --data-dir and PPDS_DATA_DIR to download the dataset."
        )
    paths = [found.get(name) or _downloaded(archive, name) for name in FILES]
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


def normalise_filename(name: str) -> str:
    return re.sub(r"[-_.\s]", "", name.lower().removesuffix(".gz"))


def _find(archive: Archive, root: Path) -> dict[str, Path]:
    """Look in ROOT/NAME/raw, ROOT/NAME, ROOT/raw and ROOT, ignoring case and separators."""

    def named(folder: Path, name: str) -> list[Path]:
        visible = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        return [
            path for path in visible if normalise_filename(path.name) == normalise_filename(name)
        ]

    homes = [path for path in named(root, archive.folder) if path.is_dir()] or [root]
    folders = [path for home in homes for path in (*named(home, "raw"), home) if path.is_dir()]
    return {
        name: found[0]
        for name in FILES
        if (found := [path for folder in folders for path in named(folder, name) if path.is_file()])
    }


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


def _downloaded(archive: Archive, name: str) -> Path:
    kept = f"{archive.folder}/raw/{name}.gz"
    checksum = f"md5:{archive.packed_checksums[FILES.index(name)]}"
    remotes = [downloads.Remote(f"{url}{name}.gz", kept, checksum) for url in archive.mirrors]
    return downloads.fetch(archive.folder, remotes, REMEDY)
