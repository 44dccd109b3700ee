"""`make reproduce`: run the cells of configs/experiment, and keep their records.

A cell whose record in results/store is current is skipped, so the work goes on from a bare clone.
Usage: python -m scripts.reproduction.reproduce [PATTERN ...] runs the cells whose names match.
Every cell uses one core, so that the recorded times compare; start it twice to use two.
"""

import fnmatch
import functools
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock

from ppds_bench.config import compose_run
from ppds_bench.config.sweep import compose_sweep
from ppds_bench.core.keys import key_of
from ppds_bench.experiment.design import Command, Design
from ppds_bench.experiment.file import find
from ppds_bench.pipeline import commands
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import RUNS, SWEEPS, Stage, StoredRun, StoredSweep
from ppds_bench.sweep.plan import key_of_search
from scripts import common
from scripts.reproduction import ship_winners

COMMITTED = Store(common.RESULTS / "store")
_EXPERIMENTS = (
    "sok tables all_tables characters records field distillation linked text speech genomes"
)


def _cell_name(work: Command) -> str:
    """Such as dp_gmm-mnist-eps1, or dp_gmm-mnist-eps1-record for the row dp_gmm-record.

    A seed other than 0 is a last part, as in aim-adult-eps1-seed2.
    """
    method, (key, _, value) = work.source.spec.method or "", work.budget.partition("=")
    scenario = value if key == "scenario" else "non_private" if value == "inf" else f"eps{value}"
    seed = f"-seed{work.seed}" if work.seed else ""
    return f"{method}-{work.dataset}-{scenario}{work.source.key.removeprefix(method)}{seed}"


CELLS = {
    _cell_name(work): ["sweep" if work.tuned else "run", *work.overrides]
    for name in _EXPERIMENTS.split()
    for work in Design(find(Path(name)), [], Paths()).work
}


@functools.cache
def place(name: str) -> tuple[Stage[Any], str]:
    """The stage and key of the cell's record, under today's settings and versions."""
    command, *settings = CELLS[name]
    if command == "sweep":
        return SWEEPS, key_of_search(compose_sweep(settings, compose_run).searches[0], None)
    return RUNS, key_of(commands.identity(compose_run(settings), None))


@functools.cache
def kept_place(name: str) -> tuple[Stage[Any], str]:
    """The same in results/store. A sweep may be there from when its typed settings were defaults.

    It then tried the same settings and made the same runs, under another key.
    """
    command, *settings = CELLS[name]
    if command == "sweep" and not COMMITTED.read(*place(name)):
        search = compose_sweep(settings, compose_run).searches[0]
        first, *others = search.trials
        typed = {k: v for k, v in first.items() if all(t.get(k) == v for t in others)}
        trials = tuple({k: v for k, v in t.items() if k not in typed} for t in search.trials)
        earlier = replace(search, base=search.base.with_settings(typed), trials=trials)
        return SWEEPS, key_of_search(earlier, None)
    return place(name)


def runs_of(name: str) -> list[StoredRun]:
    """The cell's committed runs: none, one, or a sweep's repeats."""
    return runs_in(COMMITTED, COMMITTED.read(*kept_place(name))) if name in CELLS else []


def sweep_of(name: str) -> StoredSweep | None:
    """The cell's sweep, if it is committed."""
    return COMMITTED.read(SWEEPS, kept_place(name)[1])


def fits_of(name: str) -> list[StoredRun]:
    """The same, with those of its other seeds."""
    return [run for cell in matching([name, f"{name}-seed*"]) for run in runs_of(cell)]


def runs_in(store: Store, record: Any) -> list[StoredRun]:
    keys = record.get("runs", [record["id"]]) if record else []
    return [run for key in keys if (run := store.read(RUNS, key))]


def keep(stage: Stage[Any], key: str) -> None:
    """Copy a record and its pictures. A sweep brings its runs, and the first one's picture."""
    record: Any = common.STORE.read(stage, key)
    for index, run_key in enumerate(record.get("runs", ())):
        keep(RUNS, run_key)
        if index:
            (COMMITTED.folder(RUNS, run_key) / "samples.png").unlink()
    skipped = shutil.ignore_patterns("table.*", "*.txt")
    source, target = common.STORE.folder(stage, key), COMMITTED.folder(stage, key)
    shutil.copytree(source, target, ignore=skipped, dirs_exist_ok=True)


def stale() -> list[tuple[str, str]]:
    """The committed runs and sweeps that no cell gives any more."""
    shown = {run["id"] for name in CELLS for run in runs_of(name)}
    shown |= {kept_place(name)[1] for name in CELLS}
    kept = [(str(stage), key) for stage in (RUNS, SWEEPS) for key in COMMITTED.keys(stage)]
    return [(stage, key) for stage, key in kept if key not in shown]


def _awaits_winner(name: str) -> bool:
    """Whether the cell is to run the winner of a sweep that is not committed yet."""
    place_name, _, scenario = name.rpartition("-")
    swept = f"{place_name}-{ship_winners.NEAREST.get(scenario)}"
    is_sweep = swept != name and CELLS.get(swept, [""])[0] == "sweep"
    return is_sweep and not sweep_of(swept)


def matching(patterns: list[str]) -> list[str]:
    return [name for pattern in patterns for name in fnmatch.filter(CELLS, pattern)]


def main(patterns: list[str]) -> None:
    common.STORE.create()
    for name in sorted(matching(patterns or ["*"]), key=lambda name: CELLS[name][0] != "sweep"):
        lock = filelock.FileLock(common.STORE.root / "work" / f"reproduce-{name}.lock", timeout=0)
        try:
            with lock:
                if _awaits_winner(name):
                    print(name, "waits for the nearest sweep", flush=True)
                    continue
                place.cache_clear()  # Another process may have shipped a winner.
                kept_place.cache_clear()
                if COMMITTED.read(*kept_place(name)):
                    continue
                # A sweep has a record before its repeats end, so only running it shows it whole.
                if succeeded := execute(name):
                    keep(*place(name))
                    kept_place.cache_clear()
                    ship_winners.main()
                print(name, "done" if succeeded else "failed", flush=True)
        except filelock.Timeout:
            continue
    for stage, key in stale():
        print(f"Stale, and to be deleted: {COMMITTED.folder(stage, key)}")


def execute(name: str) -> bool:
    """Run the cell in the working store, and say whether it gave a result."""
    arguments = [*CELLS[name], "--jobs", "1", "--json"]
    command = [sys.executable, "-m", "ppds_bench", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    record = json.loads(done.stdout or "{}")
    # A classifier's stated failure is a result. A crash is not.
    crashed = "log" in record.get("files", {}) or (done.returncode and "cells" in record)
    return bool(record) and not crashed


if __name__ == "__main__":
    main(sys.argv[1:])
