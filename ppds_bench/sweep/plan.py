"""The jobs that tune one method on one dataset at one budget, and the state of each.

A plan is worked out afresh from what the store holds. It keeps no state of its own, so the same
code resumes a sweep, lists a dry run and finds the next jobs.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from ppds_bench.config import RunConfig
from ppds_bench.config.sweep import Search
from ppds_bench.core import Json
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.keys import key_of
from ppds_bench.core.progress import Progress
from ppds_bench.core.sok import CNN
from ppds_bench.pipeline import commands, inputs, run_record
from ppds_bench.pipeline.measuring.context import MetricContext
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
from ppds_bench.sweep import choice, private_choice
from ppds_bench.sweep.tasks import Choose, Failure, Measure, Score, SweepRun, Task

StepState = Literal["stored", "ready", "waiting", "failed"]


@dataclass(frozen=True)
class Step:
    """One job."""

    name: str
    kind: str
    """`fit` (which also samples), `sample`, `metrics`, or a classifier."""
    state: StepState
    key: str | None = None
    """The same for the same work in any plan; None while its input is not there."""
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
    """Whether a stored run has today's failures, samples and pretrained weights."""
    evaluator = drawn.run.config.kind.evaluator
    return (
        stored_run["failures"].keys() == failing
        and stored_run["stages"]["samples"] == (drawn.sampled["id"] if drawn.sampled else None)
        and evaluator.is_current(MetricContext(drawn.run), stored_run["metric_details"])
    )


def key_of_search(search: Search, config_dir: Path | None) -> str:
    """Return the key under which the store keeps this search's record."""
    rules = search.protocol
    identity: Json = {
        "base": commands.identity(search.base, config_dir),
        "trials": search.trials,
        "choose_on": rules.choose_on,
        "rule": rules.rule,
        "redo": rules.redo,
        "shortlist": rules.shortlist,
        "repeats": rules.repeats,
    }
    if search.screening_samples:
        identity["screening_samples"] = search.screening_samples
    if search.base.dataset.private and search.base.split == "keyed":
        identity["split"] = "keyed"
    return key_of(identity)


class SweepPlan:
    """The steps of one search: fit and screen each setting, choose a winner, and repeat it."""

    def __init__(
        self, search: Search, store: Store, paths: Paths, failed: Mapping[str, Failure]
    ) -> None:
        """`failed` has the failures of this process's jobs, by their key."""
        self.search = search
        self._store = store
        self._paths = paths
        self._failed = failed
        self.key = key_of_search(search, paths.config_dir)
        self.steps: list[Step] = []
        self.shortlist: list[int] = []
        self.winner: int | None = None
        self.runs: list[StoredRun] = []
        rules = search.protocol
        indices = range(len(search.trials))

        self._drawn = [self._draw(f"setting {i + 1}", search.trial(i), "fit") for i in indices]
        self.noised: list[float | None] | None = None
        """On private data, the only scores that choose or are shown."""
        if self.is_private:
            self.scores = [choice.Scores() for _ in indices]
            self._choose_privately()
        else:
            self.scores = [choice.Scores(self._screen(i), has_cnn=self._has_rates) for i in indices]
            self._choose()
        if self.winner is not None or not self.finished:  # Otherwise no setting can win.
            for repeat in range(rules.repeats):
                self._repeat(repeat)

    @property
    def candidates(self) -> list[Run]:
        """A run for each setting, without the facts that its fit will learn."""
        return [self._run(self.search.trial(i)) for i in range(len(self.search.trials))]

    @cached_property
    def is_private(self) -> bool:
        """Whether the choice among the settings must be differentially private."""
        return self.search.base.dataset.private and self._run(self.search.base).accounting.protected

    def chosen(self) -> Run:
        """Return the run of the winning setting."""
        assert self.winner is not None
        return self._drawn[self.winner].run

    def _choose(self) -> None:
        """Shortlist the settings, add the steps that try the CNN on them, and set the winner."""
        rules = self.search.protocol
        if self._is_unfair:
            return
        if self.finished:
            self.shortlist = choice.shortlist(self.scores, rules.shortlist)
            if self._has_rates:
                for i in self.shortlist:
                    self.scores[i].cnn = self._try_rates(f"setting {i + 1}", self._drawn[i])
        elif self._has_rates:
            for place in range(min(rules.shortlist, len(self.scores))):
                self._try_rates(f"shortlisted {place + 1}", _Drawn(self._run(self.search.base)))
        self.winner = choice.winner(self.scores, rules.rule) if self.finished else None
        if self.finished and not self.scores[0].screening and self._drawn[0].sampled:
            self.winner = 0  # Data without a target has only one setting.
        if self._is_unfair:
            self.winner = None

    @property
    def _has_rates(self) -> bool:
        """Whether there are CNN learning rates to try."""
        return self.search.base.kind.evaluator.headline_scorer == CNN

    @property
    def _is_unfair(self) -> bool:
        """Whether a job failed for lack of resources, so that its setting might have won."""
        return any(step.failure and step.failure.blameless for step in self.steps)

    def _choose_privately(self) -> None:
        """Set the winner by its noised score, or add the steps that will give those scores."""
        base = self.search.base
        name = "choice of the winner"
        best = None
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
        scores = self.scores[index]
        fitted = self._drawn[index].fitted
        steps = (step for step in self.steps if step.name.startswith(f"setting {index + 1}:"))
        return {
            "changes": self.search.trials[index],
            "screening": scores.screening,
            "screening_mean": scores.screening_mean,
            "shortlisted": index in self.shortlist,
            "cnn": {f"{rate:g}": value for rate, value in scores.cnn.items()},
            "cnn_best": scores.cnn_best,
            "cnn_rate": scores.cnn_rate,
            "score": self.noised[index] if self.noised else scores.score(self.search.protocol.rule),
            "failure": next((step.failure.error for step in steps if step.failure), None),
            "privacy": fitted["privacy"] if fitted else None,
            "fit_seconds": fitted["seconds"] if fitted else None,
        }

    def _screen(self, index: int) -> dict[str, float | None]:
        """Add a setting's screening steps, and return each classifier's accuracy so far."""
        config = score.screening(self.search.base)
        if not config.classifiers:
            return {}
        name = f"setting {index + 1}"
        fewer = self.search.screening_samples
        jobs = self._choosing(name, self._drawn[index], config, fewer)
        return {job.classifier: accuracy for job, accuracy in jobs.items()}

    def _try_rates(self, name: str, drawn: _Drawn) -> dict[float, float | None]:
        """Add a CNN step for each learning rate, and return each rate's accuracy so far."""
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
        """Add the steps that score on the split that chooses, and return their accuracies."""
        split = self.search.protocol.choose_on
        jobs = score.jobs(config, self._paths.config_dir)
        jobs = [replace(job, splits=(split,), samples=samples) for job in jobs]
        balanced = bool(drawn.sampled) and drawn.run.unbalanced
        return {
            job: selection.score_on(self._score(name, drawn, job), split, balanced) for job in jobs
        }

    def _repeat(self, repeat: int) -> None:
        """Add the steps of one repeat of the winner: its samples, its scores and its metrics."""
        name = f"repeat {repeat + 1}"
        drawn = self._draw_repeat(name, repeat)
        if drawn.failure:
            return
        if self.winner is None:
            name = f"{name} of the winner"
        first = len(self.steps)
        jobs = score.jobs(drawn.run.config, self._paths.config_dir)
        outcomes = {job: self._score(name, drawn, job) for job in jobs}
        if not drawn.sampled or any(s.state in ("ready", "waiting") for s in self.steps[first:]):
            self.steps.append(Step(f"{name}: metrics", "metrics", "waiting"))
        else:
            self._conclude(name, drawn, outcomes)

    def _draw_repeat(self, name: str, repeat: int) -> _Drawn:
        """Return a repeat's samples, adding a step for them unless they are the winning fit's."""
        search = self.search
        kind = "fit" if search.protocol.redo == "fit" else "sample"
        rate = None if self.winner is None else self.scores[self.winner].cnn_rate
        config = search.repeat(
            self.winner or 0, repeat, rate or search.base.evaluation.cnn_rates[0]
        )
        if repeat == 0 and search.repeats_the_winning_fit:
            run = self._run(config)
            if self.winner is None:
                return _Drawn(run)
            won = self._drawn[self.winner]
            return replace(won, run=run.with_learnt_facts(won.fitted) if won.fitted else run)
        if self.winner is None:
            self.steps.append(Step(f"{name}: {kind}", kind, "waiting"))
            return _Drawn(self._run(config))
        return self._draw(name, config, kind)

    def _conclude(self, name: str, drawn: _Drawn, outcomes: Mapping[Job, Json]) -> None:
        """Add the step that computes a scored repeat's metrics, and keep its record if stored."""
        config = drawn.run.config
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
            task = Measure(config, self._store, self._paths, crashed)
            if not self._missing(f"{name}: metrics", "metrics", key, task):
                return
        # Where only a metric failed, the accuracies stand.
        if record:
            self.runs.append(record)

    def _draw(self, name: str, config: RunConfig, kind: str) -> _Drawn:
        """Add the step that fits and samples `config`, and return what the store has of it."""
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
        """Add a scoring job's step, and return its outcome, which is empty if it has none yet."""
        kind = job.classifier
        name = f"{name}: {kind}" + (f" at rate {job.rate:g}" if job.rate and drawn.sampled else "")
        if not drawn.sampled:
            if not drawn.failure:
                self.steps.append(Step(name, kind, "waiting"))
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
        """Add a step whose result is not stored, and return its failure if it has failed."""
        failure = self._failed.get(key)
        state: StepState = "failed" if failure else "ready"
        self.steps.append(Step(name, kind, state, key, task, None, failure, task.config))
        return failure

    def _run(self, config: RunConfig) -> Run:
        return SweepRun(config, self._store, 1, Progress(), self._paths)
