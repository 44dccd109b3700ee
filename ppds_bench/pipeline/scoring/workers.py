"""The processes that run score jobs."""

import contextlib
import math
import os
import threading
import time
import traceback
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
import psutil

from ppds_bench.core import JobError, Json, Records, hardware, registry
from ppds_bench.core.parts.scorer import Job

VERSION = 2
"""Raise it whenever an outcome changes, so that stored ones are not reused."""
_SMALL_TABLE_CELLS = 1_000_000
"""Up to here, scoring in this process takes less time than workers need to import scikit-learn."""


def longest_first(jobs: Sequence[Job]) -> list[Job]:
    """A plug-in's time is unknown, so it starts early."""
    return sorted(jobs, key=lambda job: -_field(job, "seconds", math.inf))


def libraries(job: Job) -> list[str]:
    """Those that fit the job's model. A plug-in's are unknown."""
    return list(_field(job, "libraries", {}).get(job.backend, ()))


def _field(job: Job, name: str, default: Any) -> Any:
    entry = registry.built_in("scorer").get(job.classifier)
    return entry.fields.get(name, default) if entry else default


def score(
    jobs: Sequence[Job],
    train: Records,
    splits: Mapping[str, Records],
    *,
    n_classes: int,
    device: str,
    cores: int,
) -> Iterator[tuple[Job, Json]]:
    """Outcomes as they finish. Workers have one thread each, and share one copy of the arrays.
    A scorer that can use several threads runs afterwards, alone, with all the cores.

    An outcome has `seconds`, and one of `accuracy` (split → fraction), `failure` (a stated reason)
    or `crash`. With `accuracy` comes `classes`: split → the figures of `class_scores`.
    For a table, `kinds.tables.scorers.outcome` says what stands in their place.
    """
    threaded = [
        replace(job, threads=cores)
        for job in jobs
        if _field(job, "threaded", False) and not job.table
    ]
    others = longest_first([job for job in jobs if job not in threaded])
    if jobs[0].table and train.x.size <= _SMALL_TABLE_CELLS:
        cores = 1
    expect_restarts()
    # The pool stays open between turns: once closed, joblib miscounts who uses its shared arrays.
    with (
        joblib.parallel_config(
            "loky", inner_max_num_threads=1, initializer=follow_parent, initargs=(os.getpid(),)
        ),
        joblib.Parallel(
            min(cores, len(jobs)), return_as="generator_unordered", batch_size=1
        ) as pool,
    ):
        try:
            for turn in filter(None, [others, *([job] for job in threaded)]):
                yield from pool(
                    joblib.delayed(_attempt)(
                        job, train, {s: splits[s] for s in job.splits}, n_classes, device
                    )
                    for job in turn
                )
        except BrokenExecutor:
            raise JobError(
                "A scoring process was killed, perhaps for lack of memory. "
                "Run the command again to go on; --jobs 1 uses the least memory."
            ) from None


def expect_restarts() -> None:
    """loky replaces a worker that has idled or grown, as one does by importing PyTorch, and warns.

    No job is lost. The warning comes from another thread, so the filter has to stay.
    """
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)


def follow_parent(parent: int) -> None:
    """End this worker when the process that wants its result is gone."""

    def watch() -> None:
        # On Windows os.getppid() goes on naming a parent that has ended.
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _attempt(
    job: Job, train: Records, splits: Mapping[str, Records], n_classes: int, device: str
) -> tuple[Job, Json]:
    from ppds_bench.evaluation.scorers.class_scores import class_scores

    started = time.monotonic()
    outcome: Json
    if job.samples:
        train = train[np.random.default_rng(job.seed).permutation(len(train))[: job.samples]]
    try:
        if job.table:
            from ppds_bench.kinds.tables.scorers.outcome import outcome as of_rows

            return job, {**of_rows(job, train, splits), "seconds": time.monotonic() - started}
        queries = np.concatenate([records.x for records in splits.values()])
        scores = np.zeros((len(queries), n_classes))
        labels = replace(job, selection=splits.get("selection")).predict(
            train, queries, scores, device
        )
        outcome, start = {"accuracy": {}, "classes": {}, "code_paths": job.code_paths(device)}, 0
        outcome["processor"] = hardware.processor()
        for name, records in splits.items():
            rows = slice(start, start + len(records))
            outcome["accuracy"][name] = float(np.mean(labels[rows] == records.y))
            outcome["classes"][name] = class_scores(records.y, labels[rows], scores[rows])
            if name == "choosing":
                outcome["right"] = np.packbits(labels[rows] == records.y).tobytes().hex()
            start = rows.stop
    except JobError as error:
        outcome = {"failure": str(error)}
    except Exception as error:
        outcome = {"crash": f"{type(error).__name__}: {error}", "log": traceback.format_exc()}
    return job, {**outcome, "seconds": time.monotonic() - started}
