"""The store's journal of fits on users' data, from which an export adds up their ε.

An entry is written before its fit starts, so it outlives a failure, and the fit's deletion.
"""

import contextlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import UsageError
from ppds_bench.runner.store import Record, Store, replace_file

STAGE = "spending"
_IMAGES = "images.npy"


@dataclass(frozen=True)
class Others:
    """The fits beside one, on any of the same images."""

    private: int
    unprotected: int
    """Fits without a guarantee, whose cost has no bound."""
    without_result: int
    """Of both kinds, those that failed, are unfinished or were deleted."""
    epsilon: float
    delta: float
    """Sums over the private ones."""
    unrelated: int
    """Fits on users' data in which no image of this fit was recognised."""


@contextlib.contextmanager
def entered(
    store: Store, work: Path, cost: Record, fingerprints: NDArray[np.uint64]
) -> Iterator[str]:
    """Yields the id of the fit's entry. An interrupted fit has shown nothing, and keeps its entry;
    a failed one has shown that it failed, so a new start under new noise gets a new entry."""
    marker = work / STAGE
    if not marker.exists():
        replace_file(marker, lambda draft: draft.write_text(secrets.token_hex(8)))
    key = marker.read_text()

    def write(out: Path) -> Record:
        np.save(out / _IMAGES, np.unique(fingerprints))
        return cost

    if not store.read(STAGE, key, _IMAGES):
        (work / "entry").mkdir(exist_ok=True)
        store.commit(STAGE, key, work / "entry", write)
    try:
        yield key
    except Exception:
        if not (work / "checkpoint.pt").exists():
            marker.unlink()
        raise


def others(store: Store, fitted: Record) -> Others:
    fits = [fit for fit in store.records("fits") if fit["id"] != fitted["id"]]
    if STAGE not in fitted:
        return _sum([_as_entry(fit) for fit in fits if _same_built_in(fit, fitted)], 0, 0)
    own = _images(store, fitted[STAGE])
    entries = [entry for entry in store.records(STAGE) if entry["id"] != fitted[STAGE]]
    related = [entry for entry in entries if np.isin(_images(store, entry["id"]), own).any()]
    finished = {fit.get(STAGE) for fit in fits}
    lost = sum(entry["id"] not in finished for entry in related)
    return _sum(related, lost, len(entries) - len(related))


def _images(store: Store, key: str) -> NDArray[np.uint64]:
    path = store.folder(STAGE, key) / _IMAGES
    try:
        fingerprints: NDArray[np.uint64] = np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError):
        raise UsageError(
            f"{path} is missing or damaged, so the ε spent on this data is unknown. "
            "Restore it from a backup."
        ) from None
    return fingerprints


def _same_built_in(fit: Record, other: Record) -> bool:
    first, second = fit["inputs"]["schema"], other["inputs"]["schema"]
    return STAGE not in fit and all(first[key] == second[key] for key in ("shape", "classes"))


def _as_entry(fit: Record) -> Record:
    return {key: fit["privacy"][key] for key in ("guarantee", "epsilon", "delta")}


def _sum(entries: list[Record], without_result: int, unrelated: int) -> Others:
    private = [entry for entry in entries if entry["guarantee"] == "dp"]
    epsilon = sum(entry["epsilon"] for entry in private)
    delta = sum(entry["delta"] for entry in private if entry["epsilon"])
    unprotected = len(entries) - len(private)
    return Others(len(private), unprotected, without_result, epsilon, delta, unrelated)
