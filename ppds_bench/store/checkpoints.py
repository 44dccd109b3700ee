"""The checkpoint of a fit that has not finished. It is as sensitive as the records."""

import pickle
from pathlib import Path

import torch

from ppds_bench.core import JobError, Json
from ppds_bench.store import migrations, tickets
from ppds_bench.store.files import replace_file

FORMAT = 2


def save(path: Path, state: Json) -> None:
    replace_file(path, lambda draft: torch.save({"format": FORMAT, **state}, draft))
    path.with_name(tickets.KEY).unlink(
        missing_ok=True
    )  # The fit can no longer start over for free.


def load(path: Path) -> Json:
    try:
        saved: Json = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
        raise JobError(f"The checkpoint {path} is damaged. Delete it to start again.") from None
    if saved["format"] > FORMAT:
        raise JobError(f"The checkpoint {path} is from a newer ppds. Upgrade ppds.")
    if saved["format"] == 1:
        migrations.checkpoint(saved)
    return saved
