"""The pictures and examples that runs have stored, and which of them may be shown."""

import io
import json
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from ppds_bench.core import Json
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import RunResult
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import RUNS

MAX_PICTURE_SIDE = 1200
EXAMPLES = "examples"
"""The name of the file with a few samples to read or hear."""
_TRIED = 10
"""The runs of a row in which a picture is looked for."""
ReadPicture = Callable[[RunResult, str], bytes | None]
"""Returns the file that a run's `files` has under a name, or None if it is missing."""


def reader(user: Store, committed: Store) -> ReadPicture:
    """Return a function that reads each run's pictures from the store that the run is in."""
    return lambda run, name: _picture(committed if run.committed else user, run, name)


def stored(row: Row, name: str, read: ReadPicture) -> bytes | None:
    """Return the picture called `name` from the first of the row's runs that has it."""
    runs = sorted((r for r in row.runs if name in r.files), key=lambda r: (r.seed, r.repeat))
    return next(filter(None, (read(run, name) for run in runs[:_TRIED])), None)


def examples(row: Row, read: ReadPicture) -> list[Json]:
    """Return a few of the row's samples, each with a `label`, a `text` and a base-64 `sound`."""
    content = None if withheld(row) else stored(row, EXAMPLES, read)
    return json.loads(content)["examples"] if content else []


def withheld(row: Row) -> str:
    """Why the row's samples must not be shown, or nothing."""
    variant = row.variant
    if not variant.dataset.private or variant.guarantee == "dp":
        return ""
    if variant.baseline == "real":
        return "Left out: this picture shows your real records."
    return f"Left out: with guarantee {variant.guarantee}, samples may copy your real records."


def _picture(store: Store, run: RunResult, name: str) -> bytes | None:
    """Return a run's picture, shrunk if it is large, or None if it is missing or damaged."""
    path = store.folder(RUNS, run.id) / Path(run.files[name]).name
    if not path.is_file() or store.read(RUNS, run.id, path.name) is None:
        return None
    try:
        content = path.read_bytes()
        if name == EXAMPLES:
            return content
        image = Image.open(io.BytesIO(content), formats=["PNG"])
        if max(image.size) <= MAX_PICTURE_SIDE:
            return content
        image.thumbnail((MAX_PICTURE_SIDE, MAX_PICTURE_SIDE))
        image.save(smaller := io.BytesIO(), "PNG")
    except (OSError, Image.DecompressionBombError):
        return None
    return smaller.getvalue()
