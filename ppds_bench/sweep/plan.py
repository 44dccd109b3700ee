"""Where one cell of a sweep stands: its five steps, replayed over what the store holds.

The agenda keeps no state, so resuming, a dry run and the next jobs are all one question.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from ppds_bench.config import RunConfig
from ppds_bench.config.sweep import Search
from ppds_bench.core import Json
from ppds_bench.core.parts.scorer import Job
from ppds_bench.core.progress import Progress
from ppds_bench.core.protocol import CNN
from ppds_bench.pipeline import commands, inputs, run_record
from ppds_bench.pipeline.measuring import features
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.pipeline.scoring import score, selection
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import (
    CHOICES,
    RUNS,
    SAMPLES,
    SCORES,
    StoredFit,
    StoredRun,
    StoredSamples,
)
from ppds_bench.store.keys import key_of
from ppds_bench.sweep import choice, private_choice
from ppds_bench.sweep.tasks import Choose, Conclude, Failure, Score, SweepRun, Task

StepState = Literal["stored", "ready", "waiting", "failed"]


@dataclass(frozen=True)
class Step:
    """One job."""

    name: str
    kind: str
    """`fit` (which also samples), `sample`, `metrics`, or a classifier."""
    state: StepState
    key: str | None = None
    """The same for the same work in any cell; None while its input is not there."""
    task: Task | None = None
    seconds: float | None = None
    failure: Failure | None = None
    config: RunConfig | None = None
    """What it runs. Every step that can fail has one."""


@dataclass(frozen=True)
class _Drawn:
    """A synthetic set: stored, still to come, or lost to a failure."""

    run: Run
    fitted: StoredFit | None = None
    sampled: StoredSamples | None = None
    failure: Failure | None = None


def _is_current(stored_run: StoredRun, drawn: _Drawn, failing: set[str]) -> bool:
    """Not if it predates a mended crash, or has other samples or other pretrained weights."""
    spaces = (value["extractor"] or {} for value in stored_run["metric_details"].values())
    pretrained = {s["name"]: s["weights"] for s in spaces if s.get("name") in features.LIMITS}
    return (
        stored_run["failures"].keys() == failing
        and stored_run["stages"]["samples"] == (drawn.sampled and drawn.sampled["id"])
        and all(
            features.Pretrained(drawn.run, name).description["weights"] == weights
            for name, weights in pretrained.items()
        )
    )


def key_of_search(search: Search, config_dir: Path | None) -> str:
    rules = search.protocol
    keyed = search.base.dataset.private and search.base.split == "keyed"
    return key_of(
        {
            "base": commands.identity(search.base, config_dir),
            "trials": search.trials,
            "choose_on": rules.choose_on,
            "rule": rules.rule,
            "redo": rules.redo,
            "shortlist": rules.shortlist,
            "repeats": rules.repeats,
            **({"screening_samples": fewer} if (fewer := search.screening_samples) else {}),
            **({"split": "keyed"} if keyed else {}),
        }
    )


class SweepPlan:
    def __init__(
        self, search: Search, store: Store, paths: Paths, failed: Mapping[str, Failure]
    ) -> None:
        """`failed` has the failures of this process's jobs, by their key."""
        self.search, self._store, self._paths, self._failed = search, store, paths, failed
        self.key = key_of_search(search, paths.config_dir)
        self.steps: list[Step] = []
        self.shortlist: list[int] = []
        self.winner: int | None = None
        self.runs: list[StoredRun] = []
        rules, indices = search.protocol, range(len(search.trials))

        self._drawn = [self._draw(f"setting {i + 1}", search.trial(i), "fit") for i in indices]
        self.noised: list[float | None] | None = None
        """On private data, the only scores that choose or are shown."""
        if self.is_private:
            self.scores = [choice.Scores() for _ in indices]
            self._choose_privately()
        else:
            self.scores = [choice.Scores(self._screen(i), has_cnn=self._has_rates) for i in indices]
            self._choose()
        chosen = self.finished
        for repeat in range(rules.repeats if not chosen or self.winner is not None else 0):
            self._repeat(repeat)

    @property
    def candidates(self) -> list[Run]:
        """One for each setting, before its fit has settled any fact."""
        return [self._run(self.search.trial(i)) for i in range(len(self.search.trials))]

    @cached_property
    def is_private(self) -> bool:
        """Whether it must choose under noise. A fit without a guarantee has none to keep."""
        return self.search.base.dataset.private and self._run(self.search.base).pricing.protected

    def chosen(self) -> Run:
        assert self.winner is not None
        return self._drawn[self.winner].run

    def _choose(self) -> None:
        rules = self.search.protocol
        if self._is_unfair:
            return
        if self.finished:
            self.shortlist = choice.shortlist(self.scores, rules.shortlist)
            for i in self.shortlist * self._has_rates:
                self.scores[i].cnn = self._try_rates(f"setting {i + 1}", self._drawn[i])
        else:
            for place in range(min(rules.shortlist, len(self.scores)) * self._has_rates):
                self._try_rates(f"shortlisted {place + 1}", _Drawn(self._run(self.search.base)))
        self.winner = choice.winner(self.scores, rules.rule) if self.finished else None
        if self.finished and not self.scores[0].screening and self._drawn[0].sampled:
            self.winner = 0  # A table without a target has only one setting.
        if self._is_unfair:
            self.winner = None

    @property
    def _has_rates(self) -> bool:
        """Tables have no CNN."""
        return not self.search.base.dataset.table

    @property
    def _is_unfair(self) -> bool:
        """A setting that only lacked resources might have won, so no other may in its place."""
        return any(step.failure and step.failure.blameless for step in self.steps)

    def _choose_privately(self) -> None:
        base, name, best = self.search.base, "choice of the winner", None
        if len(self._drawn) == 1:
            best = 0 if self._drawn[0].sampled else None
        elif stored := self._store.read(
            CHOICES, key := private_choice.key_of_choice(self.candidates)
        ):
            self.steps.append(Step(name, "choice", "stored", key, None, 0.0))
            self.noised = stored["scores"]
            best = next(iter(choice.ranked(self.noised)), None)
        else:
            for i, drawn in enumerate(self._drawn):
                for job in private_choice.jobs(base, self._paths.config_dir):
                    self._score(f"setting {i + 1}", drawn, job)
            fitted = tuple(drawn.run.config if drawn.sampled else None for drawn in self._drawn)
            if not self.finished:
                self.steps.append(Step(name, "choice", "waiting"))
            elif any(fitted) and not self._is_unfair:
                self._missing(
                    name, "choice", key, Choose(base, self._store, self._paths, key, fitted)
                )
        if best is not None and self._drawn[best].sampled:
            self.shortlist = [best]
            if CNN in base.classifiers:  # Its rate bears on the holder's scores alone.
                self.scores[best].cnn = self._try_rates(f"setting {best + 1}", self._drawn[best])
            self.winner = best if self.finished else None

    @property
    def finished(self) -> bool:
        return all(step.state in ("stored", "failed") for step in self.steps)

    def record(self) -> Json:
        """The settings tried and the runs of the winner, so far. See docs/store.md."""
        search = self.search
        return {
            **run_record.names(search.base),
            "augment": search.base.augment,
            "settings": search.base.recorded(),
            "protocol": asdict(search.protocol),
            "trials": [self._trial(index) for index in range(len(search.trials))],
            "winner": self.winner,
            "runs": [record["id"] for record in self.runs],
        }

    def tried(self, step: Step) -> Json:
        """The seed and the setting of a step that failed, to run it again by hand."""
        assert step.config
        trials, changes = self.search.trials, {}
        if step.name.startswith("repeat ") and self.winner is not None:
            changes = trials[self.winner]
        for index in range(len(trials)):
            if step.name.startswith(f"setting {index + 1}:"):
                changes = trials[index]
        return {"seed": step.config.seed, "repeat": step.config.repeat, "changes": changes}

    def _trial(self, index: int) -> Json:
        scores, fitted = self.scores[index], self._drawn[index].fitted
        own = (step for step in self.steps if step.name.startswith(f"setting {index + 1}:"))
        return {
            "changes": self.search.trials[index],
            "screening": scores.screening,
            "screening_mean": scores.screening_mean,
            "shortlisted": index in self.shortlist,
            "cnn": {f"{rate:g}": value for rate, value in scores.cnn.items()},
            "cnn_best": scores.cnn_best,
            "cnn_rate": scores.cnn_rate,
            "score": self.noised[index] if self.noised else scores.score(self.search.protocol.rule),
            "failure": next((step.failure.error for step in own if step.failure), None),
            "privacy": fitted and fitted["privacy"],
            "fit_seconds": fitted and fitted["seconds"],
        }

    def _screen(self, index: int) -> dict[str, float | None]:
        config = score.screening(self.search.base)
        if not config.classifiers:
            return {}
        name, fewer = f"setting {index + 1}", self.search.screening_samples
        jobs = self._choosing(name, self._drawn[index], config, fewer)
        return {job.classifier: accuracy for job, accuracy in jobs.items()}

    def _try_rates(self, name: str, drawn: _Drawn) -> dict[float, float | None]:
        first = len(self.steps)
        jobs = self._choosing(name, drawn, replace(self.search.base, classifiers=(CNN,)))
        if any(accuracy is not None for accuracy in jobs.values()):
            # A rate that diverges is an answer, as long as another rate trains.
            self.steps[first:] = [
                replace(step, state="stored", failure=None) if step.seconds is not None else step
                for step in self.steps[first:]
            ]
        return {job.rate: accuracy for job, accuracy in jobs.items() if job.rate}

    def _choosing(
        self, name: str, drawn: _Drawn, config: RunConfig, samples: int | None = None
    ) -> dict[Job, float | None]:
        """Jobs that read the split that chooses, and no other."""
        split = self.search.protocol.choose_on
        jobs = score.jobs(config, self._paths.config_dir)
        jobs = [replace(job, splits=(split,), samples=samples) for job in jobs]
        balanced = bool(drawn.sampled) and drawn.run.unbalanced
        return {
            job: selection.score_on(self._score(name, drawn, job), split, balanced) for job in jobs
        }

    def _repeat(self, repeat: int) -> None:
        search, name = self.search, f"repeat {repeat + 1}"
        kind = "fit" if search.protocol.redo == "fit" else "sample"
        rate = None if self.winner is None else self.scores[self.winner].cnn_rate
        config = search.repeat(
            self.winner or 0, repeat, rate or search.base.evaluation.cnn_rates[0]
        )
        if repeat == 0 and search.repeats_the_winning_fit:
            drawn = _Drawn(self._run(config))
            if self.winner is not None:
                won = self._drawn[self.winner]
                drawn = replace(
                    won, run=drawn.run.with_learnt_facts(won.fitted) if won.fitted else drawn.run
                )
        elif self.winner is None:
            self.steps.append(Step(f"{name}: {kind}", kind, "waiting"))
            drawn = _Drawn(self._run(config))
        else:
            drawn = self._draw(name, config, kind)
        if drawn.failure:
            return

        first, config = len(self.steps), drawn.run.config
        if self.winner is None:
            name = f"{name} of the winner"
        outcomes = {
            job: self._score(name, drawn, job) for job in score.jobs(config, self._paths.config_dir)
        }
        if not drawn.sampled or any(s.state in ("ready", "waiting") for s in self.steps[first:]):
            self.steps.append(Step(f"{name}: metrics", "metrics", "waiting"))
            return
        key = key_of(commands.identity(config, self._paths.config_dir))
        crashed = {job: outcome for job, outcome in outcomes.items() if "crash" in outcome}
        failing = {
            job.classifier for job, outcome in outcomes.items() if not selection.scored(outcome)
        }
        record = self._store.read(RUNS, key)
        if record and not _is_current(record, drawn, failing):
            record = None
        if record and not record["metric_failures"]:
            seconds = record["metric_seconds"]
            self.steps.append(Step(f"{name}: metrics", "metrics", "stored", key, None, seconds))
        else:
            task = Conclude(config, self._store, self._paths, crashed)
            if not self._missing(f"{name}: metrics", "metrics", key, task):
                return
        # Where only a metric failed, the accuracies stand.
        self.runs += [record] if record else []

    def _draw(self, name: str, config: RunConfig, kind: str) -> _Drawn:
        run, name = self._run(config), f"{name}: {kind}"
        key = key_of({"fit": run.key, "samples": inputs.of_samples(config, None)})
        fitted, sampled = run.stored_fit(), None
        if fitted:
            run = run.with_learnt_facts(fitted)
            sampled = self._store.read(
                SAMPLES, key_of(inputs.of_samples(run.config, fitted["digest"]))
            )
        if fitted and sampled:
            seconds = sampled["seconds"] + (fitted["seconds"] if kind == "fit" else 0)
            self.steps.append(Step(name, kind, "stored", key, None, seconds))
            return _Drawn(run, fitted, sampled)
        failure = self._missing(name, kind, key, Task(config, self._store, self._paths))
        return _Drawn(run, fitted, None, failure)

    def _score(self, name: str, drawn: _Drawn, job: Job) -> Json:
        """The job's outcome, which is empty if it has none yet."""
        kind = job.classifier
        name = f"{name}: {kind}" + (f" at rate {job.rate:g}" if job.rate and drawn.sampled else "")
        if not drawn.sampled:
            self.steps += [] if drawn.failure else [Step(name, kind, "waiting")]
            return {}
        key = key_of(score.inputs(drawn.run, drawn.sampled, [job])[job])
        if outcome := self._store.read(SCORES, key):
            why = outcome.get("failure")
            failure = Failure(why, f"{why}\n") if why else None
            state: StepState = "failed" if failure else "stored"
            seconds, config = outcome["seconds"], drawn.run.config
            self.steps.append(Step(name, kind, state, key, None, seconds, failure, config))
            return dict(outcome)
        task = Score(drawn.run.config, self._store, self._paths, job)
        failure = self._missing(name, kind, key, task)
        return {"crash": failure.error, "log": failure.log, "seconds": 0.0} if failure else {}

    def _missing(self, name: str, kind: str, key: str, task: Task) -> Failure | None:
        failure = self._failed.get(key)
        state: StepState = "failed" if failure else "ready"
        self.steps.append(Step(name, kind, state, key, task, None, failure, task.config))
        return failure

    def _run(self, config: RunConfig) -> Run:
        return SweepRun(config, self._store, 1, Progress(), self._paths)
