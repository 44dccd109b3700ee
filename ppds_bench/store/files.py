"""Reads and writes the files of a store: JSON, generators and samples."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records
from ppds_bench.core.arrays import read_arrays
from ppds_bench.core.errors import DamagedError
from ppds_bench.core.keys import jsonable


def to_json(record: Mapping[str, Any]) -> str:
    return json.dumps(jsonable(record), indent=2, allow_nan=False) + "\n"


def replace_file(path: Path, write: Callable[[Path], object]) -> None:
    """Write a file atomically: readers see the old file or the whole new one, even after a kill."""
    draft = path.with_name(f".{path.name}.draft")
    write(draft)
    flush(draft)
    draft.replace(path)


def replace_text(path: Path, text: str) -> None:
    replace_file(path, lambda draft: draft.write_text(text, encoding="utf-8"))


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def generator_digest(arrays: Mapping[str, NDArray[Any]]) -> str:
    content = hashlib.sha256()
    for name, array in arrays.items():
        content.update(f"{name}{array.shape}".encode() + array.tobytes())
    return content.hexdigest()


def write_generator(arrays: Mapping[str, NDArray[Any]], path: Path) -> str:
    """Write the generator as plain arrays, and return a hash of its content."""
    np.savez(path, allow_pickle=False, **arrays)
    return generator_digest(arrays)


def read_generator(path: Path, digest: str | None = None) -> dict[str, NDArray[Any]]:
    with contextlib.suppress(DamagedError):
        arrays = read_arrays(path)
        if digest in (None, generator_digest(arrays)):
            return arrays
    raise DamagedError(
        f"{path} is damaged. Restore it from a backup, or delete it and repeat its command: on "
        "private data that needs refit=true, and spends ε again."
    )


def read_samples(path: Path, *, round_pixels: bool, digest: str | None = None) -> Records:
    arrays = read_arrays(path, ("x", "y"))
    x, y = arrays["x"], arrays["y"]
    if digest and Records(x, y).samples_digest() != digest:
        raise DamagedError(f"{path} is damaged.")
    if round_pixels:
        np.divide(np.rint(np.multiply(x, 255, out=x), out=x), 255, out=x)
    return Records(x, y)
