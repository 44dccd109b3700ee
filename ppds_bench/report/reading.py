"""Read a store for a report. Nothing here writes into it, not even a lock."""

import re
from pathlib import Path

from ppds_bench.core import Json
from ppds_bench.report.runs import RunResult, run_of
from ppds_bench.report.sections import Results
from ppds_bench.store import fits
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import AUDITS, FITS, RUNS, SWEEPS

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the results inside the package; a checkout has them beside it.
COMMITTED = (_PACKAGE if (_PACKAGE / "results").is_dir() else _PACKAGE.parent) / "results" / "store"


def results_of(store: Store, *, committed: bool) -> Results:
    """Return the store's runs, sweeps, audits and unfinished jobs."""
    runs = _runs(store, committed=committed)
    audits = [dict(audit) | {"committed": committed} for audit in store.records(AUDITS)]
    sweeps: list[Json] = [sweep | {"committed": committed} for sweep in _sweeps(store)]
    superseded = {key for sweep in sweeps for key in sweep["superseded_runs"]}
    superseded -= {key for sweep in sweeps for key in sweep["runs"]}
    runs = [run for run in runs if run.id not in superseded]
    return Results(runs, sweeps, audits, _unfinished_jobs(store))


def _runs(store: Store, *, committed: bool) -> list[RunResult]:
    """Return the store's runs, with a warning on each whose fit has a known fault."""
    has_fits = bool(store.keys(FITS))
    runs = []
    for run in store.records(RUNS):
        if has_fits and (fault := fits.fault_of(store, run)):
            run["warnings"] = list(dict.fromkeys([*run["warnings"], fits.fault_warning(fault)]))
        runs.append(run_of(dict(run), committed=committed))
    return runs


def _sweeps(store: Store) -> list[Json]:
    sweeps = []
    for sweep in store.records(SWEEPS):
        for failure in sweep["failures"]:
            failure["error"] = _with_relative_paths(failure["error"], store) or ""
            failure["log"] = _with_relative_paths(failure["log"], store)
        for trial in sweep["trials"]:
            trial["failure"] = _with_relative_paths(trial["failure"], store)
        sweeps.append(dict(sweep))
    return sweeps


def _unfinished_jobs(store: Store) -> list[Json]:
    # Store.unfinished() would take locks, which are files. Only a failed job has an error.
    jobs = []
    for key, job in store.jobs():
        log = f"work/{store.work(job['stage'], key).name}/log.txt" if job["error"] else None
        error = _with_relative_paths(job["error"], store)
        jobs.append({"label": job["label"], "error": error, "log": log})
    return jobs


def _with_relative_paths(text: str | None, store: Store) -> str | None:
    """Make the paths in `text` relative to the store, even if the store has moved since."""
    if not text:
        return text
    text = text.replace(f"{store.root}/", "")
    return re.sub(r"(?<![\w./])/\S*/(?=(work|runs|sweeps|fits|samples)/)", "", text)
