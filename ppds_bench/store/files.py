"""The files of a store: JSON, samples, and how a file is replaced."""

import json
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ppds_bench.core import Records


def jsonable(value: Any) -> Any:
    """Plain JSON values. JSON has no infinity, so that becomes the text "inf"."""
    if isinstance(value, dict):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return "inf" if value == math.inf else value


def to_json(record: Mapping[str, Any]) -> str:
    return json.dumps(jsonable(record), indent=2, allow_nan=False) + "\n"


def replace_file(path: Path, write: Callable[[Path], object]) -> None:
    """Readers, and a later run after a kill, see the old file or the whole new one."""
    draft = path.with_name(f".{path.name}.draft")
    write(draft)
    flush(draft)
    draft.replace(path)


def replace_text(path: Path, text: str) -> None:
    replace_file(path, lambda draft: draft.write_text(text, encoding="utf-8"))


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def read_samples(path: Path, *, round_pixels: bool) -> Records:
    with np.load(path, allow_pickle=False) as arrays:
        x, y = arrays["x"], arrays["y"]
    if round_pixels:
        np.divide(np.rint(np.multiply(x, 255, out=x), out=x), 255, out=x)
    return Records(x, y)
