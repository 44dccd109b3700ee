"""Run a sweep: submit the ready jobs of each `SweepPlan`, and plan again as they end."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from ppds_bench.config.sweep import Search, Sweep
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError
from ppds_bench.core.progress import Progress
from ppds_bench.core.sources import DataObject
from ppds_bench.pipeline import budget_checks, commands, reuse
from ppds_bench.pipeline.measuring import privacy_metrics
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store import export_guarantee
from ppds_bench.store.files import jsonable
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import SWEEPS, StoredRun
from ppds_bench.sweep import estimate, local
from ppds_bench.sweep.charges import Charges
from ppds_bench.sweep.plan import Step, SweepPlan
from ppds_bench.sweep.tasks import Failure, SweepRun, Task

_ATTEMPTS = 2
"""A job that was killed, or lacked memory, is tried once more."""
_LOST = "The job ended, but its result is not in the store. Do all nodes see the same store?"


class Executor(Protocol):
    """Runs a sweep's jobs, on this machine or on a cluster."""

    def has_room(self, *, gpu: bool) -> bool: ...

    def submit(self, key: str, task: Task, *, gpu: bool) -> None: ...

    def wait(self) -> dict[str, Failure | None]:
        """The jobs that end within a short while, by their key."""

    def close(self) -> None:
        """Stop the jobs that are still running."""


def cell_name(search: Search) -> str:
    """Return a search's method, dataset and budget: the name that the JSON gives as `cell`."""
    config = search.base
    words = [config.method.name]
    if config.augment != "none":
        words.append(config.augment)
    if config.noise == "authors":
        words.append("noise=authors")
    words += [config.dataset.name, config.scenario or f"eps={config.eps:g}", *search.varied]
    return " ".join(words)


@dataclass
class Driver:
    """Checks a sweep, submits its jobs and saves its records."""

    sweep: Sweep
    store: Store
    paths: Paths
    jobs: int | None = None
    keeps_total: bool = True
    """False for a dry run, which writes nothing."""
    _failed: dict[str, Failure] = field(default_factory=dict)
    _running: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Check every setting before any training. Only a store's first total is written."""
        sources = self.paths.train, self.paths.test
        if self.sweep.slurm and any(isinstance(source, DataObject) for source in sources):
            raise UsageError(
                "Slurm's jobs are written to files, which would hold the database's password. "
                "Save the table as Parquet, or sweep on this machine."
            )
        if self.keeps_total:
            base = self.sweep.searches[0].base
            budget_checks.keep_total(SweepRun(base, self.store, 1, Progress(), self.paths))
        self._plans = [self._plan(self._with_split(s)) for s in self.sweep.searches]
        self._uses_gpu: dict[str, bool] = {}
        self.charges = Charges(self._plans, self.store)
        for plan in self._plans:
            if not plan.finished:
                self._check(plan.search)
        self.charges.summary()

    def _check(self, search: Search) -> None:
        """Check each setting of a search, and note whether its method will use a GPU."""
        # On a cluster, the machine that submits need not have a GPU.
        device = "cpu" if self.sweep.slurm else search.base.device
        for index in range(len(search.trials)):
            config = replace(search.trial(index), device=device)
            run = SweepRun(config, self.store, 1, Progress(), self.paths)
            if config.dataset.private:
                run.check()
            else:
                _ = run.accounting.no_guarantee_reason  # Planning checks the settings.
            privacy_metrics.check(run, calibrated=False)
            if index == 0:
                commands.check(run)
                wanted = search.base.device != "cpu"
                self._uses_gpu[config.method.name] = wanted and not run.method.cpu_only

    @property
    def workers(self) -> int:
        slurm = self.sweep.slurm
        return (self.jobs or slurm.max_jobs) if slurm else commands.usable_cores(self.jobs)

    def status(self) -> Json:
        states = Counter(step.state for plan in self._plans for step in plan.steps)
        return {
            "total": states.total(),
            "done": states["stored"],
            "failed": states["failed"],
            "running": list(self._running.values()),
            "workers": self.workers,
            **estimate.remaining(self._plans, self.workers),
        }

    def dry_run(self) -> Json:
        jobs = [
            {
                "cell": cell_name(plan.search),
                "job": step.name,
                "state": step.state,
                "seconds": estimate.seconds(plan, step) if step.seconds is None else step.seconds,
            }
            for plan in self._plans
            for step in plan.steps
        ]
        cells = [{"cell": cell_name(s), "settings": s.trials} for s in self.sweep.searches]
        return {
            "format": OUTPUT_FORMAT,
            **self.status(),
            "cells": cells,
            "jobs": jobs,
            **self.charges.summary(),
        }

    def run(self, watch: Callable[[Json], None], note: Callable[[str], None]) -> Json:
        """Work until every job is stored or has failed. `watch` gets the status as it changes."""
        executor = self._executor(note)
        self.charges.reserve_budget()
        self.store.create()
        attempts: Counter[str] = Counter()
        records = {plan.key: self._save(plan) for plan in self._plans if plan.finished}
        with contextlib.closing(executor):
            while not all(plan.finished for plan in self._plans):
                ended = self._submit_ready(executor, attempts)
                watch(self.status())
                for key, failure in (ended or executor.wait()).items():
                    self._running.pop(key, None)
                    if failure and (not failure.retry or attempts[key] >= _ATTEMPTS):
                        self._failed[key] = failure
                    for plan in self._refresh(key):
                        if plan.finished or plan.winner is not None:
                            records[plan.key] = self._save(plan)
        watch(self.status())
        cells = [
            records[plan.key]
            | {"name": cell_name(plan.search), "results": list(map(self._result, plan.runs))}
            for plan in self._plans
        ]
        return {
            "format": OUTPUT_FORMAT,
            "store": str(self.store.root),
            "cells": cells,
            **self.charges.summary(),
        }

    def _result(self, record: StoredRun) -> Json:
        if not record["settings"]["dataset"]["private"]:
            return dict(record)
        return {**record, "export_privacy": export_guarantee.of_run(self.store, record)}

    @property
    def plans(self) -> list[SweepPlan]:
        return self._plans

    def _with_split(self, search: Search) -> Search:
        """Give a private search's fits one split, so that none trains on the selection units."""
        if not search.base.dataset.private:
            return search
        trials = map(search.trial, range(len(search.trials)))
        runs = [SweepRun(config, self.store, 1, Progress(), self.paths) for config in trials]
        return replace(search, base=replace(search.base, split=reuse.split_scheme_of(runs)))

    def _plan(self, search: Search) -> SweepPlan:
        return SweepPlan(search, self.store, self.paths, self._failed)

    def _refresh(self, key: str) -> Iterable[SweepPlan]:
        """Plan again each search that has the job `key`, and yield the new plans."""
        for index, plan in enumerate(self._plans):
            if any(step.key == key for step in plan.steps):
                self._plans[index] = self._plan(plan.search)
                yield self._plans[index]

    def _executor(self, note: Callable[[str], None]) -> Executor:
        if self.sweep.slurm:
            from ppds_bench.sweep import slurm

            slurm.check()
            settings = replace(self.sweep.slurm, max_jobs=self.workers)
            return slurm.SlurmExecutor(settings, self.store.root / "work" / "slurm", note)
        gpus = local.visible_gpus() if any(self._uses_gpu.values()) else []
        return local.LocalExecutor(self.workers, gpus)

    def _submit_ready(
        self, executor: Executor, attempts: Counter[str]
    ) -> dict[str, Failure | None]:
        """Fill the executor, from the earliest plan and with its longest jobs first.

        Returns the jobs that are given up, because they keep ending without a result.
        """
        for plan in self._plans:
            ready = [step for step in plan.steps if step.state == "ready"]
            for step in sorted(ready, key=lambda step: -(estimate.seconds(plan, step) or 1e9)):
                if not executor.has_room(gpu=False):
                    return {}
                gpu = self._wants_gpu(plan, step)
                if step.key in self._running or not executor.has_room(gpu=gpu):
                    continue
                if step.key and step.task:
                    if attempts[step.key] >= _ATTEMPTS:
                        return {step.key: Failure(_LOST, f"{_LOST}\n")}
                    attempts[step.key] += 1
                    executor.submit(step.key, step.task, gpu=gpu)
                    self._running[step.key] = f"{cell_name(plan.search)}, {step.name}"
        return {}

    def _wants_gpu(self, plan: SweepPlan, step: Step) -> bool:
        return step.kind in ("fit", "sample") and self._uses_gpu[plan.search.base.method.name]

    def _save(self, plan: SweepPlan) -> Json:
        """Store the plan's record, with a log for each failure."""
        record: Json = plan.record() | {"failures": []}
        logs: dict[str, str] = {}
        for step in plan.steps:
            if failure := step.failure:
                log = f"failure-{len(logs) + 1}.txt"
                logs[log] = failure.log
                record["failures"].append(
                    {"job": step.name, "error": failure.error, "log": f"sweeps/{plan.key}/{log}"}
                    | plan.tried(step)
                )

        def write(out: Path) -> Json:
            for name, text in logs.items():
                (out / name).write_text(text, encoding="utf-8")
            return record

        label = f"the record of {cell_name(plan.search)}"
        with self.store.job(SWEEPS, plan.key, label, lambda note: None) as work:
            stored: Json = dict(self.store.read(SWEEPS, plan.key, *logs) or {})
            earlier = {*stored.get("runs", ()), *stored.get("superseded_runs", ())}
            # Runs of a setting that won only while a better one had failed.
            record["superseded_runs"] = sorted(earlier - set(record["runs"]))
            if all(stored.get(key) == jsonable(value) for key, value in record.items()):
                return stored
            return dict(self.store.commit(SWEEPS, plan.key, work, write))
