"""Read a store for a report. Nothing here writes into it, not even a lock."""

import re
from pathlib import Path

from ppds_bench.report.runs import run_of
from ppds_bench.report.sections import Results
from ppds_bench.store import fits
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import AUDITS, FITS, RUNS, SWEEPS

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the results inside the package; a checkout has them beside it.
COMMITTED = (_PACKAGE if (_PACKAGE / "results").is_dir() else _PACKAGE.parent) / "results" / "store"


def results_of(store: Store, *, committed: bool) -> Results:
    def portable(text: str | None) -> str | None:
        """A path in the store becomes relative to it, even if the store has moved since."""
        text = text and text.replace(f"{store.root}/", "")
        return text and re.sub(r"(?<![\w./])/\S*/(?=(work|runs|sweeps|fits|samples)/)", "", text)

    results, marked = Results(), {"committed": committed}
    has_fits = bool(store.keys(FITS))
    for run in store.records(RUNS):
        if has_fits and (fault := fits.fault_of(store, run)):
            run["warnings"] = list(dict.fromkeys([*run["warnings"], fits.fault_warning(fault)]))
        results.runs.append(run_of(dict(run), committed=committed))
    results.audits += [dict(audit) | marked for audit in store.records(AUDITS)]
    for sweep in store.records(SWEEPS):
        for failure in sweep["failures"]:
            failure["error"] = portable(failure["error"]) or ""
            failure["log"] = portable(failure["log"])
        for trial in sweep["trials"]:
            trial["failure"] = portable(trial["failure"])
        results.sweeps.append(dict(sweep) | marked)
    superseded = {key for sweep in results.sweeps for key in sweep["superseded_runs"]}
    superseded -= {key for sweep in results.sweeps for key in sweep["runs"]}
    results.runs[:] = [run for run in results.runs if run.id not in superseded]
    # Store.unfinished() would take locks, which are files. Only a failed job has an error.
    for key, job in store.jobs():
        log = f"work/{store.work(job['stage'], key).name}/log.txt" if job["error"] else None
        results.jobs.append({"label": job["label"], "error": portable(job["error"]), "log": log})
    return results
