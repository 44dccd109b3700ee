"""The fits that a store holds, finished or not, and how users name them."""

from collections.abc import Iterator
from dataclasses import dataclass

from ppds_bench.core import UsageError
from ppds_bench.store import spending
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import (
    CHECKPOINT,
    FITS,
    RUNS,
    SPENDING,
    STARTED,
    FitInputs,
    Request,
    StoredRun,
    StoredSpending,
)

GENERATOR = "generator.npz"


@dataclass(frozen=True)
class HeldFit:
    id: str
    finished: bool
    inputs: FitInputs | None
    """An interrupted fit of format 1 has none: only its `label` and `entry` tell what it is."""
    request: Request | None
    label: str = ""
    entry: StoredSpending | None = None


def held(store: Store) -> Iterator[HeldFit]:
    """Those that can be used without spending: whole ones, and those that can go on."""
    for key in store.keys(FITS):
        if fit := store.read(FITS, key, GENERATOR):
            yield HeldFit(key, True, fit["inputs"], fit["request"])
    for key, job in store.jobs():
        work = store.work(FITS, key)
        if job["stage"] == FITS and (work / CHECKPOINT).exists():
            started, opened = store.note(STARTED, work), spending.open_entry(work)
            inputs, request = (started["inputs"], started["request"]) if started else (None, None)
            entry = store.read(SPENDING, opened) if opened else None
            yield HeldFit(key, False, inputs, request, job["label"], entry)


def runs_by_fit(store: Store) -> dict[str | None, StoredRun]:
    return {run["stages"]["fit"]: run for run in store.records(RUNS)}


def named(store: Store, prefix: str) -> tuple[HeldFit, StoredRun | None]:
    """The fit of the run whose id starts so, or the fit with such an id and one of its runs."""
    fits, start = {fit.id: fit for fit in held(store)}, prefix.lower()
    found = [key for key in (*store.keys(RUNS), *fits) if key.startswith(start)]
    if len(set(found)) > 1:
        raise UsageError(f"{len(set(found))} ids start with {prefix!r}. Give more of the id.")
    if not found:
        raise UsageError(
            f"The store {store.root} has no run or usable fit {prefix!r}. "
            "`ppds status` lists the ids."
        )
    if not (run := store.read(RUNS, found[0])):
        return fits[found[0]], runs_by_fit(store).get(found[0])
    if (key := run["stages"]["fit"]) is None or key not in fits:
        raise UsageError(f"The run {run['id']} has no generator in this store. Choose another.")
    return fits[key], run
