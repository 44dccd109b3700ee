"""The table part of `make bench`: ppds against dpmm on Adult at ε = 1, and how a fit scales.

Usage: python -m scripts.benchmarks.against_dpmm PYTHON
PYTHON is that of an environment with dpmm.
Each timing is the CPU seconds of a fit and its samples, on one thread, without imports or the
loading of compiled code. dpmm's AIM takes 100 steps a round, and ppds has its defaults.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.check import trial
from ppds_bench.config import compose_run
from ppds_bench.core import Json, Records, devices
from ppds_bench.data import datasets
from ppds_bench.kinds.tables.metrics import marginals, sets
from ppds_bench.kinds.tables.metrics.utility import BOOSTED_TREES
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.kinds.tables.scorers.outcome import outcome
from ppds_bench.pipeline.sample import all_at_once
from ppds_bench.pipeline.scoring.score import job_of
from scripts import common

SEEDS = range(3)
SCHEMA = compose_run(["method=aim", "dataset=adult"]).schema
TABLE = table_of(SCHEMA)


def _scores(samples: Records, train: Records, test: Records) -> Json:
    job = job_of(BOOSTED_TREES, "fast", 0, kind="tables")
    scored = outcome(job, TABLE, samples, {"test": test})
    rows = sets.Rows(TABLE, lambda role: (samples if role == "synthetic" else train).x)
    distances = {f"tvd_{k}": marginals.tvd(rows, "synthetic", k) for k in (1, 2, 3)}
    return {"accuracy": scored["accuracy"]["test"], "auroc": scored["merit"]["test"], **distances}


def _ours(name: str, train: Records, seed: int) -> tuple[Records, float]:
    method, schema = (
        compose_run([f"method={name}"]).method.build(),
        replace(SCHEMA, size=len(train)),
    )
    started = time.process_time()
    state = trial.fitted(method, train, schema, 1.0, seed=seed, secret_seed=seed).state
    return all_at_once(method, state, schema, len(train)), time.process_time() - started


def _theirs(name: str, train: Records, python: str) -> tuple[Records, float]:
    """dpmm takes codes, so it gets the metrics' bins. Each code becomes any of its values."""
    codes, sizes = (
        sets.Rows(TABLE, lambda role: train.x).codes("train"),
        [*map(sets.bins_of, TABLE.columns)],
    )
    alone = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "codes.npz"), Path(folder, "out.npz")
        np.savez(files[0], codes=codes.T, sizes=sizes)
        command = [python, "-I", Path(__file__).with_name("dpmm_fit.py"), name, *files]
        subprocess.run(
            list(map(str, command)), check=True, env=os.environ | alone, stdout=sys.stderr
        )
        with np.load(files[1]) as made:
            values, seconds = made["codes"].astype(float), float(made["seconds"])
    random = np.random.default_rng(0)
    for column, own, size in zip(TABLE.columns, values.T, sizes, strict=True):
        if column.ordered:
            low, high = column.bounds
            first, after = (np.ceil((own + end) * (high - low + 1) / size) for end in (0, 1))
            own[:] = low + random.integers(first, after)
    return Records(values), seconds


def main(python: str) -> None:
    train, test = (datasets.load("adult", common.DATA_DIR, p) for p in ("train", "test"))
    works = {}
    for name in ("mst", "aim"):
        _ours(name, train[:500], 0)  # It loads the compiled loops, as an import would.
        fits = [_ours(name, train, seed) for seed in SEEDS]
        larger = [_ours(name, train[np.arange(len(train)).repeat(10)], s)[1] for s in SEEDS]
        sides = {"ppds": fits, "dpmm": [_theirs(name, train, python)]}
        works[name] = {
            side: [_scores(samples, train, test) | {"seconds": seconds} for samples, seconds in own]
            for side, own in sides.items()
        } | {"ten_times_the_rows": [{"seconds": seconds} for seconds in larger]}
    common.save("bench_tables", {"hardware": common.hardware(), "works": works})


if __name__ == "__main__":
    with devices.threads(1):
        main(sys.argv[1])
