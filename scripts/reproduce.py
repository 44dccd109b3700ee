"""`make reproduce`: run the cells of the published reproduction, and keep their records.

A cell whose record in results/store is current is skipped, so the work goes on from a bare clone.
Usage: python -m scripts.reproduce [PATTERN ...] runs the cells whose names match, cheapest first.
Every cell uses one core, so that the recorded times compare; start it twice to use two.
"""

import fnmatch
import functools
import json
import shutil
import subprocess
import sys
from typing import Any

import filelock

from ppds_bench.config import compose_run
from ppds_bench.config.sweep import compose_sweep
from ppds_bench.core import Json
from ppds_bench.core.metrics.privacy import ATTACKS
from ppds_bench.core.protocol import DATASETS, METHODS, SCENARIOS
from ppds_bench.pipeline import run
from ppds_bench.store.folder import Store, key_of
from ppds_bench.sweep.agenda import key_of_search
from scripts import common

COMMITTED = Store(common.RESULTS / "store")
_TUNED = [(method, dataset, "eps1") for method in ("dp_merf", "dp_gmm") for dataset in DATASETS]
_MERF_WINNER = "method.bandwidth=0.04"
"""What DP-MERF's sweep on MNIST chose. Its cells without a sweep use that."""
_ATTACKS = f"[{','.join(ATTACKS)}]"


def _cells() -> dict[str, str]:
    cells = {
        f"{method}-{dataset}": f"run method={method} dataset={dataset}"
        for method in ("real", "noise")
        for dataset in DATASETS
    }
    for method in METHODS:
        for dataset in DATASETS:
            for scenario in SCENARIOS:
                name = f"{method}-{dataset}-{scenario}"
                settings = f"method={method} dataset={dataset} scenario={scenario}"
                cells[name] = f"run {settings}" + f" {_MERF_WINNER}" * (method == "dp_merf")
                if (method, dataset, scenario) in _TUNED:
                    cells[f"{name}-sweep"] = f"sweep {settings}"
                if method == "dp_gmm":
                    cells[f"{name}-warp"] = f"run {settings} augment=warp"
        for scenario in ("non_private", "eps10"):
            cells[f"{method}-attacks-{scenario}"] = (
                f"{cells[f'{method}-mnist-{scenario}']} classifiers=[] metrics={_ATTACKS}"
            )
    return cells


CELLS = _cells()


def place(name: str) -> tuple[str, str]:
    """The stage and key of the record that stands for the cell: its sweep's, once there is one."""
    swept = f"{name}-sweep"
    return _own_place(swept if swept in CELLS and COMMITTED.read(*_own_place(swept)) else name)


@functools.cache
def _own_place(name: str) -> tuple[str, str]:
    """Under today's settings and versions."""
    command, *settings = CELLS[name].split()
    if command == "sweep":
        return "sweeps", key_of_search(compose_sweep(settings, compose_run).searches[0])
    return "runs", key_of(run.identity(compose_run(settings)))


def runs_of(name: str) -> list[Json]:
    """The cell's committed runs: none, one, or a sweep's repeats."""
    record = COMMITTED.read(*place(name))
    keys = record.get("runs", [record["id"]]) if record else []
    return [run for key in keys if (run := COMMITTED.read("runs", key))]


def keep(stage: str, key: str) -> None:
    """Copy a record and its pictures. A sweep brings its runs, and the first one's picture."""
    record: Any = common.STORE.read(stage, key)
    for index, run_key in enumerate(record.get("runs", ())):
        keep("runs", run_key)
        if index:
            (COMMITTED.folder("runs", run_key) / "samples.png").unlink()
    skipped = shutil.ignore_patterns("table.*", "*.txt")
    source, target = common.STORE.folder(stage, key), COMMITTED.folder(stage, key)
    shutil.copytree(source, target, ignore=skipped, dirs_exist_ok=True)


def stale() -> list[tuple[str, str]]:
    """The committed runs and sweeps that no cell gives any more."""
    current = set(map(place, CELLS))
    for sweep in COMMITTED.records("sweeps"):
        if ("sweeps", sweep["id"]) in current:
            current |= {("runs", key) for key in sweep["runs"]}
    kept = [(stage, r["id"]) for stage in ("runs", "sweeps") for r in COMMITTED.records(stage)]
    return [entry for entry in kept if entry not in current]


def matching(patterns: list[str]) -> list[str]:
    return [name for pattern in patterns for name in fnmatch.filter(CELLS, pattern)]


def main(patterns: list[str]) -> None:
    common.STORE.create()
    for name in matching(patterns or ["*"]):
        lock = filelock.FileLock(common.STORE.root / "work" / f"reproduce-{name}.lock", timeout=0)
        try:
            with lock:
                if COMMITTED.read(*place(name)):
                    continue
                if succeeded := execute(name):
                    keep(*place(name))
                print(name, "done" if succeeded else "failed", flush=True)
        except filelock.Timeout:
            continue
    for stage, key in stale():
        print(f"Stale, and to be deleted: {COMMITTED.folder(stage, key)}")


def execute(name: str) -> bool:
    """Run the cell in the working store, and say whether it gave a result."""
    arguments = [*CELLS[name].split(), "tuned=false", "--jobs", "1", "--json"]
    command = [sys.executable, "-m", "ppds_bench", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    record = json.loads(done.stdout or "{}")
    # A classifier's stated failure is a result. A crash is not.
    crashed = "log" in record.get("files", {}) or (done.returncode and "cells" in record)
    return bool(record) and not crashed


if __name__ == "__main__":
    main(sys.argv[1:])
