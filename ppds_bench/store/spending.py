"""The store's journal of fits on private data, from which an export adds up their ε.

An entry is written before its fit starts, so it outlives a failure, and the fit's deletion.
It says nothing of the images: a count that depended on them would show which ones fits share.
"""

import contextlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ppds_bench.core import Json
from ppds_bench.store.files import replace_text
from ppds_bench.store.folder import Store, damaged
from ppds_bench.store.formats import CHECKPOINT, FITS, SPENDING, StoredFit, StoredSpending

_FAILED = f"{SPENDING}-failed"


class _Cost(NamedTuple):
    guarantee: str
    epsilon: float
    delta: float
    attacked: bool = False


@dataclass(frozen=True)
class Others:
    """The fits beside one: all those on private data, or those on its public dataset."""

    private: int
    unprotected: int
    """Fits without a guarantee, whose cost has no bound."""
    attacked: int
    """Of the unprotected ones, those that the privacy metrics made on records that they dealt."""
    without_result: int
    """Of both kinds, those that failed, are unfinished or were deleted."""
    epsilon: float
    delta: float
    """Sums over the private ones."""


def open_entry(work: Path) -> str | None:
    """The id of the entry under which an unfinished fit may go on.

    An interrupted fit has shown nothing, and keeps its entry. A failed one has shown that it
    failed, so a new start under new noise needs a new entry.
    """
    marker = _marker(work)
    return marker.read_text() if marker.exists() else None


def _marker(work: Path) -> Path:
    resumes = (work / _FAILED).exists() and (work / CHECKPOINT).exists()
    return work / (_FAILED if resumes else SPENDING)


@contextlib.contextmanager
def entered(store: Store, work: Path, cost: Json) -> Iterator[str]:
    """Yields the id of the fit's entry, which is written first unless it has an open one."""
    if not (work / CHECKPOINT).exists():
        (work / _FAILED).unlink(missing_ok=True)
    marker = _marker(work)
    if not marker.exists():
        replace_text(marker, secrets.token_hex(8))
    key = marker.read_text()
    if not store.folder(SPENDING, key).exists():
        (work / "entry").mkdir(exist_ok=True)
        store.commit(SPENDING, key, work / "entry", lambda out: cost)
    try:
        yield key
    except Exception:
        marker.replace(work / _FAILED)
        raise


def entries(store: Store) -> dict[str, StoredSpending]:
    """The whole journal. A gap in it is an error, because it hides what was spent."""
    keys = {folder.name for folder in store.root.glob(f"{SPENDING}/[!.]*/")} | _finished(store)
    found = {}
    for key in sorted(keys):
        if not (entry := store.read(SPENDING, key)):
            raise damaged(SPENDING, store.folder(SPENDING, key))
        found[key] = entry
    return found


def others(store: Store, fitted: StoredFit) -> Others:
    if "spending" not in fitted:
        receipts = [fit["privacy"] for fit in store.records(FITS) if _beside(fit, fitted)]
        return _sum(
            [_Cost(r["guarantee"], r["epsilon"] or 0, r["delta"] or 0) for r in receipts], 0
        )
    journal = entries(store)
    costs = [
        _Cost(entry["guarantee"], float(entry["epsilon"]), entry["delta"], entry["attacked"])
        for key, entry in journal.items()
        if key != fitted["spending"]
    ]
    return _sum(costs, len(journal.keys() - _finished(store)))


def _finished(store: Store) -> set[str]:
    return {fit["spending"] for fit in store.records(FITS) if "spending" in fit}


def _beside(fit: StoredFit, other: StoredFit) -> bool:
    """Whether it is another fit on the same public dataset."""
    first, second = fit["inputs"]["schema"], other["inputs"]["schema"]
    alike = (first["shape"], first["classes"]) == (second["shape"], second["classes"])
    return alike and "spending" not in fit and fit["id"] != other["id"]


def _sum(costs: list[_Cost], without_result: int) -> Others:
    private = [cost for cost in costs if cost.guarantee == "dp"]
    return Others(
        private=len(private),
        unprotected=len(costs) - len(private),
        attacked=sum(cost.attacked for cost in costs),
        without_result=without_result,
        epsilon=sum(cost.epsilon for cost in private),
        delta=sum(cost.delta for cost in private if cost.epsilon),
    )
