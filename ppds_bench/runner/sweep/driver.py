"""Running a sweep: ask each cell's plan for its ready jobs, hand them out, and ask again."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from ppds_bench.config import tuned
from ppds_bench.config.sweep import Search, Sweep
from ppds_bench.core import UsageError
from ppds_bench.runner import cautions, membership, run
from ppds_bench.runner.progress import Progress
from ppds_bench.runner.source import Source
from ppds_bench.runner.store import FORMAT, Record, Store, jsonable, replace_file
from ppds_bench.runner.sweep import estimate, local
from ppds_bench.runner.sweep.plan import Plan, Step
from ppds_bench.runner.sweep.tasks import Failure, SweepCell, Task

_ATTEMPTS = 2
"""A job whose process was killed is tried once more."""
_LOST = "The job ended, but its result is not in the store. Do all nodes see the same store?"


class Executor(Protocol):
    capacity: int

    def submit(self, key: str, task: Task, *, gpu: bool) -> None: ...

    def wait(self) -> dict[str, Failure | None]:
        """The jobs that end within a short while, by their key."""

    def close(self) -> None:
        """Stop the jobs that are still running."""


def cell_name(search: Search) -> str:
    config = search.base
    budget = config.scenario or f"eps={config.eps:g}"
    warp = "" if config.augment == "none" else f" {config.augment}"
    return f"{config.method.name}{warp} {config.dataset.name} {budget}"


@dataclass
class Driver:
    sweep: Sweep
    store: Store
    source: Source
    jobs: int | None = None
    _failed: dict[str, Failure] = field(default_factory=dict)
    _running: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Mistakes surface here, before anything is written."""
        self._plans = [self._plan(search) for search in self.sweep.searches]
        self._uses_gpu: dict[str, bool] = {}
        for search in (plan.search for plan in self._plans if not plan.finished):
            # On a cluster, the machine that submits need not have a GPU.
            device = "cpu" if self.sweep.slurm else search.base.device
            for index in range(len(search.trials)):
                config = replace(search.trial(index), device=device)
                cell = SweepCell(config, self.store, 1, Progress(), self.source)
                cell.method.plan(config.schema, config.eps)
                membership.check(cell, calibrated=False)
                if index == 0:
                    run.check(cell)
                    wanted = search.base.device != "cpu"
                    self._uses_gpu[config.method.name] = wanted and not cell.method.cpu_only

    @property
    def workers(self) -> int:
        slurm = self.sweep.slurm
        return (self.jobs or slurm.max_jobs) if slurm else run.usable_cores(self.jobs)

    def status(self) -> Record:
        states = Counter(step.state for plan in self._plans for step in plan.steps)
        return {
            "total": states.total(),
            "done": states["stored"],
            "failed": states["failed"],
            "running": list(self._running.values()),
            "workers": self.workers,
            **estimate.remaining(self._plans, self.workers),
        }

    def dry_run(self) -> Record:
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
        return {"format": FORMAT, **self.status(), "cells": cells, "jobs": jobs}

    def run(self, watch: Callable[[Record], None]) -> Record:
        """Work until every job is stored or has failed. `watch` gets the status as it changes."""
        executor = self._executor()
        self.store.create()
        attempts: Counter[str] = Counter()
        records = {plan.key: self._save(plan) for plan in self._plans if plan.finished}
        with contextlib.closing(executor):
            while not all(plan.finished for plan in self._plans):
                ended = self._hand_out(executor, attempts)
                watch(self.status())
                for key, failure in (ended or executor.wait()).items():
                    self._running.pop(key, None)
                    if failure and (not failure.killed or attempts[key] >= _ATTEMPTS):
                        self._failed[key] = failure
                    for plan in self._replan(key):
                        if plan.finished or plan.winner is not None:
                            records[plan.key] = self._save(plan)
        watch(self.status())
        cells = [
            records[plan.key] | {"name": cell_name(plan.search), "results": plan.runs}
            for plan in self._plans
        ]
        return {"format": FORMAT, "store": str(self.store.root), "cells": cells}

    def winner_paths(self, config_dir: Path) -> list[Path]:
        paths = [tuned.path_of(search.base, config_dir) for search in self.sweep.searches]
        if len(set(paths)) < len(paths):
            raise UsageError(
                "--save-winners keeps one winner for each method, dataset, budget, profile and "
                "augment. Give every other setting, such as seed, a single value."
            )
        return paths

    def save_winners(self, paths: list[Path], note: Callable[[str], None]) -> list[str]:
        saved = []
        for plan, path in zip(self._plans, paths, strict=True):
            # A failed job might have shown a better setting.
            if plan.winner is None or any(trial["failure"] for trial in plan.record()["trials"]):
                note(f"No winner is saved for {cell_name(plan.search)}: a setting failed.")
                continue
            text = tuned.as_text(plan.search.trial(plan.winner), plan.search.protocol.choose_on)
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, lambda draft: draft.write_text(text, encoding="utf-8"))  # noqa: B023
            saved.append(str(path))
        return saved

    def cautions(self) -> list[str]:
        """What a sweep on a user's own data must say before it starts."""
        found = []
        for search in (search for search in self.sweep.searches if search.base.dataset.private):
            rules, config = search.protocol, search.base
            fits = len(search.trials) + (rules.repeats - 1) * (rules.redo == "fit")
            found += cautions.before(SweepCell(config, self.store, 1, Progress(), self.source))
            found.append(
                f"{cell_name(search)} makes {fits} fits on your images, which together cost up to "
                f"ε = {fits * config.eps:g}. The choice of a winner reads them outside ε."
            )
        return list(dict.fromkeys(found))

    def _plan(self, search: Search) -> Plan:
        return Plan(search, self.store, self.source, self._failed)

    def _replan(self, key: str) -> Iterable[Plan]:
        for index, plan in enumerate(self._plans):
            if any(step.key == key for step in plan.steps):
                self._plans[index] = self._plan(plan.search)
                yield self._plans[index]

    def _executor(self) -> Executor:
        if self.sweep.slurm:
            from ppds_bench.runner.sweep import slurm

            slurm.check()
            settings = replace(self.sweep.slurm, max_jobs=self.workers)
            return slurm.SlurmExecutor(settings, self.store.root / "work" / "slurm")
        return local.LocalExecutor(self.workers, local.visible_gpus() if self._uses_gpu else [])

    def _hand_out(self, executor: Executor, attempts: Counter[str]) -> dict[str, Failure | None]:
        """Fill the executor, from the earliest cell and with its longest jobs first.

        Returns the jobs that are given up, because they keep ending without a result.
        """
        for plan in self._plans:
            ready = [step for step in plan.steps if step.state == "ready"]
            for step in sorted(ready, key=lambda step: -(estimate.seconds(plan, step) or 1e9)):
                if len(self._running) >= executor.capacity:
                    return {}
                if step.key and step.task and step.key not in self._running:
                    if attempts[step.key] >= _ATTEMPTS:
                        return {step.key: Failure(_LOST, f"{_LOST}\n")}
                    attempts[step.key] += 1
                    executor.submit(step.key, step.task, gpu=self._wants_gpu(plan, step))
                    self._running[step.key] = f"{cell_name(plan.search)}, {step.name}"
        return {}

    def _wants_gpu(self, plan: Plan, step: Step) -> bool:
        return step.kind in ("fit", "sample") and self._uses_gpu[plan.search.base.method.name]

    def _save(self, plan: Plan) -> Record:
        """Commit the cell's record, with a log for each failure."""
        failed = {step.name: step.failure for step in plan.steps if step.failure}
        logs = {f"failure-{n}.txt": failure.log for n, failure in enumerate(failed.values(), 1)}
        record = plan.record()
        record["failures"] = [
            {"job": name, "error": failure.error, "log": f"sweeps/{plan.key}/{log}"}
            for (name, failure), log in zip(failed.items(), logs, strict=True)
        ]

        def write(out: Path) -> Record:
            for name, text in logs.items():
                (out / name).write_text(text, encoding="utf-8")
            return record

        label = f"the record of {cell_name(plan.search)}"
        with self.store.job("sweeps", plan.key, label, lambda note: None) as work:
            stored = self.store.read("sweeps", plan.key, *logs) or {}
            earlier = {*stored.get("runs", ()), *stored.get("superseded_runs", ())}
            # Runs of a setting that won only while a better one had failed.
            record["superseded_runs"] = sorted(earlier - set(record["runs"]))
            if all(stored.get(key) == jsonable(value) for key, value in record.items()):
                return stored
            return self.store.commit("sweeps", plan.key, work, write)
