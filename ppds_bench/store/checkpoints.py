"""The checkpoint of a fit that has not finished. It is as sensitive as the records."""

import zipfile
from pathlib import Path

import torch

from ppds_bench.core import JobError, Json
from ppds_bench.core.errors import DamagedError
from ppds_bench.store import migrations, reservations
from ppds_bench.store.files import replace_file

FORMAT = 2


def save(path: Path, state: Json) -> None:
    replace_file(path, lambda draft: torch.save({"format": FORMAT, **state}, draft))
    path.with_name(reservations.KEY).unlink(
        missing_ok=True
    )  # The fit can no longer start over for free.


def load(path: Path) -> Json:
    try:
        with zipfile.ZipFile(path) as archive:  # PyTorch writes checksums, but does not read them.
            if archive.testzip():
                raise ValueError
        saved: Json = torch.load(path, map_location="cpu", weights_only=True)
        _ = saved["format"], saved["secret"]
    except Exception:
        raise DamagedError(
            f"The checkpoint {path} is damaged. Delete it to start again: on private data that "
            "needs refit=true, and spends ε again."
        ) from None
    if saved["format"] > FORMAT:
        raise JobError(f"The checkpoint {path} is from a newer ppds. Upgrade ppds.")
    if saved["format"] == 1:
        migrations.checkpoint(saved)
    return saved
