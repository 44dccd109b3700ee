"""The fits that a store holds, finished or not, and how users name them."""

from collections.abc import Iterator
from dataclasses import dataclass

from ppds_bench.core import UsageError
from ppds_bench.store import reservations, spending
from ppds_bench.store.folder import Store, damaged
from ppds_bench.store.formats import (
    CHECKPOINT,
    FITS,
    RUNS,
    SPENDING,
    STARTED,
    StartedFit,
    StoredRun,
    StoredSpending,
)

GENERATOR = "generator.npz"


@dataclass(frozen=True)
class FitInStore:
    id: str
    finished: bool
    made: StartedFit | None
    """An interrupted fit of format 1 has none: only its `label` and `entry` tell what it is."""
    entry: StoredSpending | None
    label: str = ""


def stored_fits(store: Store) -> Iterator[FitInStore]:
    """The fits that can be used without spending ε: finished ones, and those that can resume."""
    for key in store.keys(FITS):
        if fit := store.read(FITS, key, GENERATOR):
            entry = store.read(SPENDING, fit["spending"]) if "spending" in fit else None
            yield FitInStore(key, True, fit, entry)
    for key, job in store.jobs():
        work = store.work(FITS, key)
        started, reservation = store.read_note(STARTED, work), reservations.entry(work)
        if reservation and spending.is_closed(store, reservation):
            continue
        if job["stage"] == FITS and ((work / CHECKPOINT).exists() or (started and reservation)):
            entry = store.read(SPENDING, reservation) if reservation else None
            if started or not (entry and entry["number"]):
                yield FitInStore(key, False, started, entry, job["label"])


def fault_of(store: Store, run: StoredRun) -> str | None:
    """A known fault of the run's fit, if the store still has that."""
    key = run["stages"]["fit"]
    fitted = store.read(FITS, key) if key and not run["processor"] else None
    return fitted["fault"] if fitted else None


def fault_warning(fault: str) -> str:
    return f"This fit may be wrong, because {fault}. Look at its samples and scores."


def runs_by_fit(store: Store) -> dict[str | None, StoredRun]:
    return {run["stages"]["fit"]: run for run in store.records(RUNS)}


def find_by_id(store: Store, prefix: str) -> tuple[FitInStore, StoredRun | None]:
    """The fit that an id prefix names, with its run. The id may be a run's or a fit's."""
    fits, start = {fit.id: fit for fit in stored_fits(store)}, prefix.lower()
    found = [key for key in (*store.keys(RUNS), *fits) if key.startswith(start)]
    if len(set(found)) > 1:
        raise UsageError(f"{len(set(found))} ids start with {prefix!r}. Give more of the id.")
    if not found:
        raise UsageError(
            f"The store {store.root} has no run or usable fit {prefix!r}. "
            "`ppds status` lists the ids."
        )
    if not (run := store.read(RUNS, found[0])):
        if found[0] not in fits:
            raise damaged(RUNS, store.folder(RUNS, found[0]))
        return fits[found[0]], runs_by_fit(store).get(found[0])
    if (key := run["stages"]["fit"]) is None or key not in fits:
        raise UsageError(f"The run {run['id']} has no generator in this store. Choose another.")
    return fits[key], run
