"""The score stage: one job for each classifier, and for each of the CNN's rates."""

import os
import threading
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import joblib
import numpy as np

from ppds_bench.core import JobError, Records
from ppds_bench.scorers import classifiers

VERSION = 2
"""Raise it whenever an outcome changes, so that stored ones are not reused."""
Outcome = dict[str, Any]
"""`seconds`, and one of `accuracy` (split → fraction), `failure` (a stated reason) or `crash`.

With `accuracy` comes `classes`: split → the figures of `class_scores`.
"""


@dataclass(frozen=True)
class Job:
    classifier: str
    backend: Literal["fast", "stock"]
    seed: int
    splits: tuple[str, ...] = ("test",)
    rate: float | None = None
    epochs: int | None = None


def longest_first(jobs: Sequence[Job]) -> list[Job]:
    order = ["cnn", *classifiers.CLASSIFIERS]
    return sorted(jobs, key=lambda job: order.index(job.classifier))


def read_samples(path: Path, *, round_pixels: bool) -> Records:
    with np.load(path, allow_pickle=False) as arrays:
        x, y = arrays["x"], arrays["y"]
    if round_pixels:
        np.divide(np.rint(np.multiply(x, 255, out=x), out=x), 255, out=x)
    return Records(x, y)


def score(
    jobs: Sequence[Job],
    train: Records,
    splits: Mapping[str, Records],
    *,
    n_classes: int,
    device: str,
    cores: int,
) -> Iterator[tuple[Job, Outcome]]:
    """Outcomes as they finish. Workers have one thread each, and share one copy of the arrays."""
    calls = (
        joblib.delayed(_attempt)(job, train, {s: splits[s] for s in job.splits}, n_classes, device)
        for job in longest_first(jobs)
    )
    with joblib.parallel_config(
        "loky", inner_max_num_threads=1, initializer=follow_parent, initargs=(os.getpid(),)
    ):
        pool = joblib.Parallel(min(cores, len(jobs)), return_as="generator_unordered", batch_size=1)
        try:
            yield from pool(calls)
        except BrokenExecutor:
            raise JobError(
                "A scoring process was killed, perhaps for lack of memory. "
                "Run the command again to go on; --jobs 1 uses the least memory."
            ) from None


def follow_parent(parent: int) -> None:
    """End this worker when the process that wants its result is gone."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _attempt(
    job: Job, train: Records, splits: Mapping[str, Records], n_classes: int, device: str
) -> tuple[Job, Outcome]:
    from ppds_bench.scorers.class_scores import class_scores

    started = time.monotonic()
    outcome: Outcome
    try:
        queries = np.concatenate([records.x for records in splits.values()])
        scores = np.zeros((len(queries), n_classes))
        labels = _predict(job, train, queries, scores, device)
        outcome, start = {"accuracy": {}, "classes": {}}, 0
        for name, records in splits.items():
            rows = slice(start, start + len(records))
            outcome["accuracy"][name] = float(np.mean(labels[rows] == records.y))
            outcome["classes"][name] = class_scores(records.y, labels[rows], scores[rows])
            start = rows.stop
    except JobError as error:
        outcome = {"failure": str(error)}
    except Exception as error:
        outcome = {"crash": f"{type(error).__name__}: {error}", "log": traceback.format_exc()}
    return job, {**outcome, "seconds": time.monotonic() - started}


def _predict(
    job: Job, train: Records, queries: np.ndarray, scores: np.ndarray, device: str
) -> np.ndarray:
    if job.rate is None or job.epochs is None:
        return classifiers.predict(
            job.classifier, train, queries, seed=job.seed, backend=job.backend, scores=scores
        )
    from ppds_bench.pipeline import devices
    from ppds_bench.scorers.networks import cnn

    with devices.threads(1):
        return cnn.predict(
            train,
            queries,
            n_classes=scores.shape[1],
            rate=job.rate,
            epochs=job.epochs,
            seed=job.seed,
            device=devices.resolve(device).type,
            backend=job.backend,
            scores=scores,
        )
