"""Chooses the reader for a path, and which of its splits to train and test on."""

from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.data import sheets
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import folders, manifest, npz, parquet, splits
from ppds_bench.kinds.images.readers.raw_images import RawImages


def find(
    train: Path, test: Path | None, reading: ImageOptions
) -> tuple[RawImages, RawImages | None]:
    """The training images, and the test images if there are any."""
    parts = parts_of(train, reading)
    training = splits.training(train, parts)
    if test and not (test.exists() and test.samefile(train)):
        return training, splits.testing(test, parts_of(test, reading))
    if splits.WHOLE not in parts:
        return training, splits.testing(train, parts)
    if test:
        raise UsageError("--train and --test name the same images. Give other images to test on.")
    return training, None


def parts_of(path: Path, options: ImageOptions) -> splits.Parts:
    """The path's images by split, read with the reader that suits it."""
    if path.exists() and (files := parquet.files_in(path)):
        return parquet.listing(path, files, options)
    if path.is_dir():
        return folders.listing(path, options)
    if not path.exists():
        raise UsageError(f"There is no file or folder {path}. Check the path.")
    if path.suffix.lower() in sheets.SUFFIXES:
        return manifest.listing(path, options)
    if path.suffix.lower() != ".npz":
        raise UsageError(
            f"{path} is not a folder of class folders, an .npz, a Parquet file, a CSV or an .xlsx. "
            f"Name one."
        )
    return npz.found(path, options)
