"""Which reader a path needs."""

from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.core.facts import Reading
from ppds_bench.data.images.reading import folders, manifest, npz
from ppds_bench.data.images.reading.found import Found


def find(train: Path, test: Path | None, reading: Reading) -> tuple[Found, Found | None]:
    """The training images, and the test images if there are any."""
    if test and test.exists() and train.exists() and test.samefile(train):
        raise UsageError("--train and --test name the same images. Leave out --test to hold some.")
    return _one(train, reading), _one(test, reading) if test else None


def _one(path: Path, reading: Reading) -> Found:
    if path.is_dir():
        return folders.listing(path, reading.unit)
    if not path.exists():
        raise UsageError(f"There is no file or folder {path}. Check the path.")
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return manifest.listing(path, reading)
    if path.suffix.lower() != ".npz":
        raise UsageError(f"{path} is not a folder of class folders, an .npz or a CSV. Name one.")
    return npz.found(path, reading.unit)
