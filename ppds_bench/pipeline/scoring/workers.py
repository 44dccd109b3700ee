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

import numpy as np

from ppds_bench.core import JobError, Json, Records, Schema, registry
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.evaluation.evaluator import Evaluator

VERSION = 2
"""Raise it whenever an outcome changes, so that stored ones are not reused."""


def longest_first(jobs: Sequence[Job]) -> list[Job]:
    """The jobs by their expected time. A plug-in's is unknown, so it starts early."""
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
    evaluator: Evaluator,
    schema: Schema,
    device: str,
    cores: int,
) -> Iterator[tuple[Job, Json]]:
    """Outcomes as they finish. Workers have one thread each, and share one copy of the arrays.
    A scorer that can use several threads runs afterwards, alone, with all the cores.

    An outcome has `seconds`, and what the `evaluator` gives, a stated `failure`, or a `crash`.
    """
    import joblib

    if evaluator.is_quick(train):
        cores = 1
    threaded = [replace(job, threads=cores) for job in jobs if _field(job, "threaded", False)]
    others = longest_first([job for job in jobs if job not in threaded])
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
                        job, train, {s: splits[s] for s in job.splits}, evaluator, schema, device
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
    import psutil

    def watch() -> None:
        # On Windows os.getppid() goes on naming a parent that has ended.
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _attempt(
    job: Job,
    train: Records,
    splits: Mapping[str, Records],
    evaluator: Evaluator,
    schema: Schema,
    device: str,
) -> tuple[Job, Json]:
    started = time.monotonic()
    if job.samples:
        train = train[np.random.default_rng(job.seed).permutation(len(train))[: job.samples]]
    try:
        outcome = evaluator.outcome(job, train, splits, schema, device)
    except JobError as error:
        outcome = {"failure": str(error)}
    except Exception as error:
        outcome = {"crash": f"{type(error).__name__}: {error}", "log": traceback.format_exc()}
    return job, {**outcome, "seconds": time.monotonic() - started}
