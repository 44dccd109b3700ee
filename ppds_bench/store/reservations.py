"""Links a running job to the ε reserved for it, so that resuming is not charged twice.

A reservation lies in the job's work folder. It holds until the job's secret state is lost: first
its key, and later its checkpoint. So an interrupted or failed job goes on under the same noise, and
a new start needs a new entry.
"""

import re
import secrets
from pathlib import Path

from ppds_bench.store.files import replace_text
from ppds_bench.store.formats import CHECKPOINT, SPENDING

KEY = "key"
_MARKERS = (SPENDING, f"{SPENDING}-failed")
"""The second is of format 1."""


def issue(work: Path, entry: str) -> None:
    """Reserve a journal entry for the job in this work folder, with a new secret key."""
    work.mkdir(exist_ok=True)
    revoke(work)
    replace_text(work / KEY, secrets.token_hex(16))
    replace_text(work / SPENDING, entry)


def entry(work: Path) -> str | None:
    """The id of the entry under which the job may go on."""
    # In this order, because the key goes only once there is a checkpoint.
    if noise_secret(work) is None and not (work / CHECKPOINT).exists():
        return None
    return next(filter(None, (_hex(work / name, 16) for name in _MARKERS)), None)


def revoke(work: Path) -> None:
    for name in (*_MARKERS, KEY, CHECKPOINT, "fit.json"):
        (work / name).unlink(missing_ok=True)


def noise_secret(work: Path) -> int | None:
    text = _hex(work / KEY, 32)
    return int(text, 16) if text else None


def _hex(path: Path, length: int) -> str | None:
    try:
        text = path.read_text("ascii", errors="replace")
    except FileNotFoundError:
        return None
    return text if re.fullmatch(f"[0-9a-f]{{{length}}}", text) else None
