"""What a worker does for a sweep. Results go to the store, and only a failure comes back."""

import functools
import re
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from ppds_bench.config import RunConfig
from ppds_bench.core import JobError, Json, PpdsError
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.keys import key_of
from ppds_bench.core.progress import Progress
from ppds_bench.data.datasets import Splits
from ppds_bench.pipeline import commands
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.pipeline.scoring import score
from ppds_bench.store import spending
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import SCORES
from ppds_bench.sweep import private_choice

_loaded: dict[object, Splits] = {}
_DATASETS_KEPT = 4


class SweepRun(Run):
    """A run that shares its records with the process's other runs, to read and hash them once."""

    @functools.cached_property
    def splits(self) -> Splits:
        config = self.config
        # The store's key, and not its path, tells two keyed splits apart.
        split = (config.split, spending.split_key(self.store)) if config.dataset.private else None
        settings = config.dataset, config.data, config.fraction, config.method.real_data
        key = (self.paths, split, settings)
        _loaded[key] = _loaded.pop(key) if key in _loaded else self.paths.splits(config, self.store)
        if len(_loaded) > _DATASETS_KEPT:
            del _loaded[next(iter(_loaded))]
        return _loaded[key]


@dataclass(frozen=True)
class Failure:
    error: str
    log: str
    blameless: bool = False
    """It lacked memory, time or a machine, which says nothing about its setting."""
    retry: bool = False
    """Another attempt may succeed."""


@dataclass(frozen=True)
class Task:
    """Fit and sample; the subclasses then go on from those stored stages."""

    config: RunConfig
    store: Store
    paths: Paths

    def __call__(self) -> Failure | None:
        try:
            self.work(self.run())
        except Exception as error:
            expected = isinstance(error, PpdsError)
            reason = (
                str(error).partition("\n")[0] if expected else f"{type(error).__name__}: {error}"
            )
            out_of_memory = any(map(_lacks_memory, (error, error.__cause__)))
            return Failure(
                reason, traceback.format_exc(), blameless=out_of_memory, retry=out_of_memory
            )
        return None

    def run(self) -> Run:
        # One thread everywhere, so that every executor rounds alike and gives the same tables.
        return SweepRun(self.config, self.store, 1, Progress(), self.paths)

    @property
    def is_fit(self) -> bool:
        return type(self) is Task

    def work(self, run: Run) -> None:
        run.fit_and_sample()

    def on(self, device: Literal["cpu", "cuda"]) -> "Task":
        return replace(self, config=replace(self.config, device=device))


def _lacks_memory(error: BaseException | None) -> bool:
    """Whether an error's text says that memory ran out.

    Its type would not do: a scorer's crash arrives as text, and PyTorch has several types.
    """
    return bool(re.search(r"MemoryError|out of memory|can't allocate memory", repr(error)))


@dataclass(frozen=True)
class Score(Task):
    """Train and score one classifier on stored samples."""

    job: Job

    def work(self, run: Run) -> None:
        run, _, sampled = run.fit_and_sample()
        key = key_of(score.inputs(run, sampled, [self.job])[self.job])
        label = run.label(self.job.classifier)
        with self.store.job(SCORES, key, label, run.progress.note) as work:
            outcome = score.outcomes(run, sampled, [self.job], work)[self.job]
            if "crash" in outcome:
                error = JobError(outcome["crash"])
                error.add_note(outcome["log"])
                raise error


@dataclass(frozen=True)
class Measure(Task):
    """Compute a run's metrics, and store its record."""

    crashed: Mapping[Job, Json] = field(default_factory=dict)

    def work(self, run: Run) -> None:
        run, fitted, sampled = run.fit_and_sample()
        failures = commands.score_and_store(run, fitted, sampled, self.crashed)["metric_failures"]
        if failures:
            raise JobError(" ".join(f"{name}: {reason}" for name, reason in failures.items()))


@dataclass(frozen=True)
class Choose(Task):
    """Store the noised scores that choose a winner on private data."""

    key: str
    candidates: tuple[RunConfig | None, ...]
    """None for one whose fit failed."""

    def work(self, run: Run) -> None:
        candidates = [replace(run, config=config) if config else None for config in self.candidates]
        private_choice.choose(run, self.key, candidates)
