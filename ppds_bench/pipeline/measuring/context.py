"""What the pipeline does for a kind's metrics and attacks: it caches, fits and samples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ppds_bench.config import RunConfig
from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.interfaces.method import Method, State
from ppds_bench.core.interfaces.metric import Measured, Metric, Needs, Value
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.keys import key_of
from ppds_bench.core.progress import Progress
from ppds_bench.core.sok import CNN
from ppds_bench.data.datasets import Splits
from ppds_bench.evaluation.comparison import scores_on_test
from ppds_bench.evaluation.membership.game import LEAST_PART, Game, default_members, most_members
from ppds_bench.pipeline import budget_checks
from ppds_bench.pipeline.measuring.cache import cached
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.pipeline.run_accounting import ATTACKED
from ppds_bench.pipeline.scoring import score, workers
from ppds_bench.store.fits import GENERATOR
from ppds_bench.store.formats import FITS, Stage, StoredFit

if TYPE_CHECKING:
    from ppds_bench.pipeline.measuring.trial_fits import TrialFits

GAME_VERSION = 1
"""Raise it when what all the attacks share changes. Each has a `version` in its config too."""
_REAL_CNN_RATE = 0.02
Guarantee = tuple[float, float] | None
"""A fit's ε and δ, if it has any."""


@dataclass(frozen=True)
class MetricContext:
    """One run, as its kind's `Evaluator` and the metrics that need a `method` see it."""

    run: Run

    @property
    def config(self) -> RunConfig:
        return self.run.config

    @property
    def paths(self) -> Paths:
        return self.run.paths

    @property
    def progress(self) -> Progress:
        return self.run.progress

    @property
    def cores(self) -> int:
        return self.run.cores

    @property
    def splits(self) -> Splits:
        return self.run.splits

    @property
    def method(self) -> Method:
        return self.run.method

    def metrics(self, *needs: Needs) -> list[Metric]:
        return self.run.metrics(*needs)

    def score_jobs(self) -> list[Job]:
        return score.jobs(self.config, self.paths.config_dir)

    @cached_property
    def whole_train(self) -> Records:
        """The dataset's training set, whatever the run's `fraction` and method leave of it."""
        config = self.config
        whole = replace(config, fraction=1.0, method=replace(config.method, real_data=False))
        return (self.splits if whole == config else self.paths.splits(whole, self.run.store)).train

    def cached(self, inputs: Json, make: Callable[[], Measured]) -> Measured:
        """The stored result for `inputs`, or else that of `make()`."""
        return cached(self.run, inputs, make)

    def stored_file(
        self,
        stage: Literal["extractors", "features"],
        inputs: Json,
        label: str,
        name: str,
        write: Callable[[Path], Json],
    ) -> tuple[Path, Json]:
        """A file that all runs with these `inputs` share, and its record with what `write` adds."""

        def make(work: Path, out: Path) -> Json:
            return {"inputs": inputs, **write(out / name)}

        store, folder, key = self.run.store, Stage[Any](stage), key_of(inputs)
        record: Json = store.produce(folder, key, label, (name,), make, self.progress.note)
        return store.folder(folder, key) / name, record

    def real_data_scores(self, scorer: str) -> Json:
        """A scorer's figures on the test set, when it trains on the real records."""
        config, train, test = self.config, self.splits.train, self.splits.test
        if test is train or not len(test):
            return {}
        job = score.job_of(scorer, "fast", 0, self.paths.config_dir, config.kind.name)
        if scorer == CNN:
            job = replace(job, rate=_REAL_CNN_RATE, epochs=config.evaluation.cnn_epochs)

        def make() -> Measured:
            evaluator = config.kind.evaluator
            [(_, outcome)] = workers.score(
                [job],
                train,
                {"test": test},
                evaluator=evaluator,
                schema=config.schema,
                device="cpu",
                cores=1,
            )
            figures = scores_on_test(outcome)
            return Measured({"real": Value("real", "", "higher", 0.0, parts=figures)})

        inputs = {
            "version": 1,
            "metric": "real rows",
            "scorer": [scorer, job.version, *filter(None, [job.epochs])],
            "splits": {"train": train.digest(), "test": test.digest()},
            **config.schema.key_fields(),
        }
        return self.cached(inputs, make).values["real"].parts or {}

    def trial_fits(self, method: Method, schema: Schema, eps: float) -> TrialFits:
        from ppds_bench.pipeline.measuring.trial_fits import TrialFits

        return TrialFits(self.run, method, schema, eps)

    def fitted_to(self, members: Records) -> MetricContext:
        """The same run, on these records in place of the training set."""
        config = self.config
        version = config.method.sampled_by or config.method.version
        method = replace(config.method, version=version, sampled_by=None)
        dataset = replace(
            config.dataset.with_size(len(members)), has_learnt_facts=config.dataset.private
        )
        smaller = replace(config, method=method, dataset=dataset, fraction=1.0, fit=None)
        return MetricContext(replace(self.run, config=smaller, members=members))

    def attacked(self) -> tuple[MetricContext, Game]:
        """A membership game on the training records, and the same run on its members alone."""
        config, train = self.config, self.splits.train
        pool, classes = len(train), config.schema.n_classes
        least, most = max(classes, LEAST_PART), most_members(pool)
        if most < least:
            raise UsageError(
                f"The privacy metrics need {pool + least - most} training records, and there are "
                f"{pool}. Use more data, or leave them out of metrics=[...]."
            )
        members = config.attack.members or default_members(pool, classes)
        if not least <= members <= most:
            raise UsageError(
                f"attack.members={members} is out of range: use {least} to {most}, so that the "
                f"{pool:,} training records also give non-members and reference data."
            )
        game = Game.random_split(replace(train, person=None), members, config.seed)
        return self.fitted_to(game.members), game

    def _fit(self) -> StoredFit:
        """On private data, a new fit is charged to the journal first."""
        if self.run.members is not None:  # The run's own fit has been charged.
            budget_checks.reserve_budget(self.run)
        return self.run.fit()

    def generator(self) -> State:
        from ppds_bench.pipeline.fit import load_state

        fitted = self._fit()
        return load_state(self.run.store.folder(FITS, fitted["id"]) / GENERATOR, fitted["digest"])

    def samples(self) -> Records:
        self._fit()
        return self.run.samples(self.run.fit_and_sample()[2])

    def guarantee(self) -> Guarantee:
        config, receipt = self.config, self._fit()["privacy"]
        epsilon, delta = receipt["epsilon"], receipt["delta"]
        if config.dataset.private and receipt["caveat"] == ATTACKED:  # It still binds the members.
            epsilon, delta = config.eps, config.delta
        return None if epsilon is None or delta is None else (epsilon, delta)

    def play_game(
        self,
        metrics: Sequence[Metric],
        more_inputs: Json,
        measure: Callable[[Game, Records, Guarantee], Measured],
    ) -> Measured:
        """Fit to a game's members, and store what `measure` makes of that fit's samples."""
        config, (attacked, game) = self.config, self.attacked()
        budget = attacked.guarantee()
        _, fitted, sampled = attacked.run.fit_and_sample()
        inputs = {
            "metric": "privacy",
            "version": GAME_VERSION,
            "names": {metric.name: metric.version for metric in metrics},
            "samples": sampled["digest"],
            "pool": self.splits.train.digest(),
            "members": len(game.members),
            "classes": config.schema.n_classes,
            "seed": config.seed,
            "budget": budget,
            **more_inputs,
            "private": config.dataset.private,
        }

        def make() -> Measured:
            self.progress.note(f"Attacking a second fit, on {len(game.members):,} of the records.")
            return measure(game, attacked.run.samples(sampled), budget)

        measured = self.cached(inputs, make)
        return replace(measured, seconds=measured.seconds + fitted["seconds"] + sampled["seconds"])
