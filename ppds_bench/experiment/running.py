"""Find what an experiment already has, check the rest, and run it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter

from ppds_bench.config import RunConfig
from ppds_bench.config.sweep import compose_sweep
from ppds_bench.core import JobError, Json, UsageError
from ppds_bench.core.keys import key_of
from ppds_bench.core.progress import Progress
from ppds_bench.experiment.design import Command, Design
from ppds_bench.exports import evaluate_export
from ppds_bench.pipeline import budget_checks, commands, evaluate, reuse
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.report.runs import RunResult, run_of
from ppds_bench.store import charging, fits
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import RUNS, SWEEPS, StoredRun
from ppds_bench.store.spending import Charge
from ppds_bench.sweep.driver import Driver

Live = Callable[[], AbstractContextManager[Callable[[Json], None]]]
"""Opens the display of a sweep's status."""


@dataclass
class Outcome:
    """The state and results of one of an experiment's commands."""

    work: Command
    config: RunConfig
    state: str = "missing"
    """Or stored or committed. Once it has run, done or failed."""
    runs: list[RunResult] = field(default_factory=list)
    sweep: Json | None = None
    errors: list[str] = field(default_factory=list)
    driver: Driver | None = None

    def take(self, records: list[Json], state: str) -> None:
        self.runs = [run_of(record, committed=state == "committed") for record in records]
        for record in records:
            failures = record["failures"] | record["metric_failures"]
            self.errors += [f"{name} failed: {why}" for name, why in failures.items()]
        self.state = "failed" if self.errors else state


def _leading(config: RunConfig) -> str | None:
    """The classifier whose answers give the run's metrics."""
    headline = config.kind.evaluator.headline_scorer
    return headline if headline in config.classifiers else next(iter(config.classifiers), None)


@dataclass
class Runner:
    """Runs the commands of an experiment whose results are neither stored nor committed."""

    design: Design
    store: Store
    committed: Store | None
    paths: Paths
    jobs: int | None
    progress: Progress
    dry_run: bool = False

    def __post_init__(self) -> None:
        """Check every command before any training. Only a store's first total is written."""
        self._charges: list[Charge] = []
        self._private: list[Run] = []
        self.outcomes = []
        for work in self.design.work:
            try:
                self.outcomes.append(self._planned(work))
            except UsageError as error:
                raise UsageError(f"{self.design.path}, {work.label}: {error}") from None
        self._require_one_classifier()
        self.account: Json = {}
        if self._private:
            terms = budget_checks.terms_of(self._private)
            after = charging.summary(self.store, self._charges, terms)
            self.account = charging.summary(self.store, [], terms) | {"spent_after": after["spent"]}

    def _require_one_classifier(self) -> None:
        """A metric such as AUROC is that of a run's leading classifier, so rows must share it."""
        for wanted in filter(attrgetter("shows_answers"), self.design.wanted):
            sources = [source for _, source in wanted.rows]
            leading = {_leading(o.config) for o in self.outcomes if o.work.source in sources}
            if len(leading) > 1:
                raise UsageError(
                    f"{self.design.path}: {wanted.name} would mix the scores of "
                    f"{' and '.join(sorted(map(str, leading)))}. Give its rows one classifier."
                )

    def _planned(self, work: Command) -> Outcome:
        if work.samples:
            evaluate.checked_name(work.source.key, self.paths.config_dir)
            samples, words, paths = evaluate_export.opened(work.samples, work.overrides, self.paths)
            config = evaluate.configure(words, paths)
            evaluate.read(samples, config)
            return Outcome(work, config, "to score")
        outcome = self._sweep(work) if work.tuned else self._run(work)
        if outcome.config.dataset.private:
            self._private.append(Run(outcome.config, self.store, 1, Progress(), self.paths))
        return outcome

    def _run(self, work: Command) -> Outcome:
        config = self.paths.configure(work.overrides)
        commands.refuse_fit(config, "experiment")
        run = Run(config, self.store, 1, Progress(), self.paths)
        if not self.dry_run:
            budget_checks.keep_total(run)
        run, _ = reuse.with_stored_facts(run)
        outcome = Outcome(work, config)
        stored = self.store.read(RUNS, key_of(commands.identity(run.config, self.paths.config_dir)))
        if stored and not (
            stored["failures"] or stored["metric_failures"] or fits.fault_of(self.store, stored)
        ):
            outcome.take([dict(stored)], "stored")
        elif shipped := next(self._covering(run.config), None):
            outcome.take([dict(shipped)], "committed")
        else:
            budget_checks.reading_notes(run)
            commands.check(run)
            self._charges += budget_checks.charges(run)
        return outcome

    @cached_property
    def _shipped(self) -> dict[tuple[str, str], list[StoredRun]]:
        found = defaultdict(list)
        for record in self.committed.records(RUNS) if self.committed else ():
            if not (record.get("older_code") or record["failures"]):
                found[record["method"], record["dataset"]].append(record)
        return found

    def _covering(self, config: RunConfig) -> Iterator[StoredRun]:
        """Committed runs that today's code would repeat, and that scored at least as much."""
        for record in self._shipped[config.method.name, config.dataset.name]:
            theirs: Json = dict(record["settings"])
            scored: Json = {key: tuple(theirs[key]) for key in ("classifiers", "metrics")}
            enough = all(set(getattr(config, key)) <= set(scored[key]) for key in scored)
            if not enough:
                continue
            fuller = replace(config, **scored)
            if self._shows_answers(config) and _leading(fuller) != _leading(config):
                continue
            if key_of(commands.identity(fuller, self.paths.config_dir)) == record["id"]:
                yield record

    def _shows_answers(self, config: RunConfig) -> bool:
        return bool(Run(config, self.store, 1, Progress(), self.paths).metrics("answers"))

    def _sweep(self, work: Command) -> Outcome:
        sweep = compose_sweep(work.overrides, self.paths.configure, self.paths.config_dir)
        if len(sweep.searches) > 1:
            raise UsageError("Only a method's own settings can have several values here.")
        driver = Driver(sweep, self.store, self.paths, self.jobs, keeps_total=not self.dry_run)
        [plan] = driver.plans
        outcome = Outcome(work, sweep.searches[0].base, driver=driver)
        self._charges += driver.charges.due
        if plan.finished:
            outcome.state = "stored"
        elif self.committed and (record := self.committed.read(SWEEPS, plan.key)):
            runs = (self.committed.read(RUNS, key) for key in record["runs"])
            outcome.take([dict(found) for found in runs if found], "committed")
            outcome.sweep, outcome.driver = dict(record), None
        return outcome

    def run(self, live: Live) -> None:
        """Run every command that has no result yet. A failed job does not stop the others."""
        todo = [outcome for outcome in self.outcomes if not outcome.runs]
        for number, outcome in enumerate(todo, 1):
            self.progress.note(f"[{number} of {len(todo)}] {outcome.work.label}")
            try:
                outcome.take(self._records(outcome, live), "done")
            except JobError as error:
                outcome.errors.append(" ".join(str(error).split()))
                outcome.state = "failed"

    def _records(self, outcome: Outcome, live: Live) -> list[Json]:
        work = outcome.work
        if outcome.driver:
            with live() as watch:
                [record] = outcome.driver.run(watch, self.progress.note)["cells"]
            outcome.sweep = record
            outcome.errors += [f"{f['job']}: {f['error']}" for f in record["failures"]]
            return [dict(result) for result in record["results"]]
        if work.samples:
            result = evaluate_export.evaluate(
                work.samples,
                work.source.key,
                work.overrides,
                self.store,
                self.paths,
                cores=self.jobs,
                progress=self.progress,
            )
        else:
            result = commands.run(
                outcome.config, self.store, self.paths, cores=self.jobs, progress=self.progress
            )
        return [result]
