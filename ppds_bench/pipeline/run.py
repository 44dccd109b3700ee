"""One run of one method on one dataset, and its first two cached stages: fit → sample.

A stage that is stored costs no import of PyTorch, so those imports sit inside the stages.
"""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from ppds_bench.config import RunConfig, plugins
from ppds_bench.core import JobError, Json, Records, UsageError, public_data
from ppds_bench.core.errors import DamagedError, StoppedError
from ppds_bench.core.interfaces.kind import Sampling
from ppds_bench.core.interfaces.method import is_array_method
from ppds_bench.core.interfaces.metric import Metric, Needs
from ppds_bench.core.keys import code_digest, key_of
from ppds_bench.core.progress import Progress
from ppds_bench.data import datasets
from ppds_bench.data.datasets import Splits
from ppds_bench.data.writer import ARRAYS
from ppds_bench.pipeline import inputs
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store import reservations, spending
from ppds_bench.store.files import read_generator, read_samples, write_generator
from ppds_bench.store.fits import GENERATOR
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import (
    CHECKPOINT,
    FITS,
    SAMPLES,
    STARTED,
    FitInputs,
    StartedFit,
    StoredFit,
    StoredSamples,
)
from ppds_bench.store.libraries import versions

if TYPE_CHECKING:
    import torch

    from ppds_bench.core.interfaces.method import Method
    from ppds_bench.pipeline.run_accounting import RunAccounting
    from ppds_bench.privacy.plan import Budget

UNBALANCED = 2
"""From this ratio of the largest class to the smallest, plain accuracy misleads."""
FIT_LIBRARIES = ("torch", "dp-accounting", "randomgen")
_ARRAY_LIBRARIES = ("numba", "dp-accounting", "randomgen")
_STOPPED = "The fit stopped, and its ε is spent: under noise,"


@dataclass(frozen=True)
class Run:
    """A method on a dataset at a budget, with the store that caches its stages."""

    config: RunConfig
    store: Store
    cores: int
    progress: Progress
    paths: Paths = field(default_factory=Paths)
    members: Records | None = None
    """For the fit that the privacy metrics attack: its records, in place of the training set."""

    @cached_property
    def splits(self) -> Splits:
        return self.paths.splits(self.config, self.store)

    @cached_property
    def unbalanced(self) -> bool:
        if not (self.config.dataset.from_user and self.config.schema.classes):
            return False
        counts = np.bincount(self.splits.train.y, minlength=self.config.schema.n_classes)
        return bool(counts.max() >= UNBALANCED * counts.min())

    @cached_property
    def accounting(self) -> "RunAccounting":
        from ppds_bench.pipeline.run_accounting import RunAccounting

        config = self.config
        takes_facts = config.dataset.awaits_facts and config.facts
        source = self.store.read(FITS, config.facts or "") if takes_facts else None
        return RunAccounting(config, self.paths, self.members is not None, source)

    @cached_property
    def method(self) -> "Method":
        return self.accounting.method

    @cached_property
    def budget(self) -> "Budget":
        return self.accounting.budget

    @cached_property
    def device(self) -> "torch.device":
        from ppds_bench.core import devices

        device = devices.resolve(self.config.device)
        return devices.resolve("cpu") if self.method.cpu_only else device

    @cached_property
    def inputs(self) -> FitInputs:
        config = self.config
        if self.members is not None or not config.dataset.from_user:
            records = self.splits.train if self.members is None else self.members
            return inputs.of_fit(config, records.digest())
        return inputs.of_user_fit(config, self.paths.user_data(config))

    @cached_property
    def key(self) -> str:
        """The key of the run's fit in the store."""
        return self.config.fit or key_of(self.inputs)

    @cached_property
    def _metrics(self) -> list[Metric]:
        return [
            plugins.metric(name, self.paths.config_dir, self.config.kind.name)
            for name in self.config.metrics
        ]

    def metrics(self, *needs: Needs) -> list[Metric]:
        """The run's metrics that need one of these, or else all of them."""
        return [metric for metric in self._metrics if metric.needs in needs or not needs]

    def label(self, stage: str) -> str:
        return self.config.label(stage)

    def public_images(self, names: Sequence[str]) -> "tuple[str, torch.Tensor] | None":
        import torch

        dataset = self.config.dataset
        others = [name for name in names if dataset.from_user or name != dataset.name]
        if names and not others:
            raise UsageError(
                f"{dataset.name} is being fitted, so it is not public. Name other data."
            )
        for name in others[:1]:
            public_data.note(name)
            return name, torch.from_numpy(datasets.load(name, self.paths.data_dir, "train").x)
        return None

    def stored_fit(self) -> StoredFit | None:
        """A faulty fit of public data counts as missing, unless the user has named it."""
        fitted = self.store.read(FITS, self.key, GENERATOR)
        return None if fitted and self._must_redo(fitted) else fitted

    def _must_redo(self, made: StartedFit) -> bool:
        return bool(made["fault"]) and not (self.config.fit or self.config.dataset.private)

    def check(self) -> None:
        """Mistakes in the method's settings, the budget or the device surface here."""
        if self.config.device == "cuda":
            _ = self.device
        if (self.config.fit or self.config.dataset.private) and self.stored_fit():
            return
        self._require_guarantee(self.accounting.no_guarantee_reason)
        self._require_counting_method()
        self.accounting.check()
        if self.config.dataset.private and (
            fetch := getattr(self.config.method.build(), "fetch", None)
        ):
            schema = self.config.kind.modelled_schema(self.accounting.public_config.schema)
            fetch(schema, self.public_images)
        if self.config.fit and not is_array_method(self.method):
            from ppds_bench.pipeline import fit

            fit.require_resumable(self.store, self.key, self.budget)

    def _require_counting_method(self) -> None:
        """Data that has only views, or does not fit into memory, can only be counted."""
        config = self.config
        if config.schema.ONLY_VIEWS and not (config.method.program or is_array_method(self.method)):
            raise UsageError(
                f"A method for {config.kind.noun} must be an ArrayMethod, which asks about views."
            )
        if not config.dataset.from_user or self.members is not None:
            return
        if not self.paths.user_data(config).train.is_sample:
            return
        if config.data.selection_share and config.dataset.private:
            raise UsageError("This data is too large for a private sweep. Use ppds run.")
        if not (config.method.gives_records or is_array_method(config.method.build())):
            raise UsageError(
                f"This data is too large for {config.method.name}, which holds it in memory. "
                "Use a method that only counts, such as aim."
            )

    def _require_guarantee(self, caveat: str | None) -> None:
        config = self.config
        allowed = config.allow_no_guarantee or config.method.real_data or self.members is not None
        if caveat and config.dataset.private and not allowed:
            raise UsageError(
                f"{config.method.name} has no privacy guarantee: {caveat}. Choose another method, "
                "or add allow_no_guarantee=true to let it read your data all the same."
            )

    def with_learnt_facts(self, fitted: StartedFit) -> Self:
        """On private data, the run with the facts that its fit learnt, for all later stages."""
        config = self.config
        if not config.dataset.private or config.dataset.has_learnt_facts:
            return self
        return replace(self, config=replace(config.with_learnt_facts(fitted), fit=self.key))

    def fit_and_sample(self) -> tuple[Self, StoredFit, StoredSamples]:
        fitted = self.fit()
        run = self.with_learnt_facts(fitted)
        return run, fitted, run._sample(fitted)

    def samples(self, sampled: StoredSamples, *, round_pixels: bool = False) -> Records:
        """Load the samples. Damaged ones are drawn again, which costs no ε."""
        path = self.store.folder(SAMPLES, sampled["id"]) / ARRAYS
        with contextlib.suppress(DamagedError):
            return read_samples(path, round_pixels=round_pixels, digest=sampled["digest"])
        path.unlink(missing_ok=True)
        if self.config.method.outside or self.fit_and_sample()[2]["digest"] != sampled["digest"]:
            raise DamagedError(f"{path} was damaged. Repeat the command, which mends it.")
        return read_samples(path, round_pixels=round_pixels)

    def fit(self) -> StoredFit:
        """The stored fit, or a new one. On private data its budget must have been reserved."""
        label = self.label("fit")
        record = self.store.produce(
            FITS, self.key, label, (GENERATOR,), self._new_fit, self.progress.note, self._must_redo
        )
        if "spending" in record:
            spending.close(self.store, record["spending"])
        self._require_guarantee(record["privacy"]["caveat"])
        return record

    def _new_fit(self, work: Path, out: Path) -> Json:
        from ppds_bench.core import hardware
        from ppds_bench.pipeline import stages
        from ppds_bench.privacy.stream import key_from

        private = self.config.dataset.private
        entry, secret = reservations.entry(work), reservations.noise_secret(work)
        if private and not entry:
            raise JobError("The fit has lost its checkpoint. refit=true spends ε on a new one.")
        self._require_guarantee(self.accounting.no_guarantee_reason)
        started = self._started(work, None if secret is None else key_from(secret, "facts"))
        run = self._ready_to_train(started)
        records = run.splits.train if self.members is None else self.members
        with public_data.watched(self.config.dataset.name) as also_read:
            trained = stages.train(
                run.method,
                run.config,
                records,
                run.budget,
                # On public data noise may repeat.
                secret_seed=None if private else int(self.key, 16),
                secret_key=secret if private else None,
                cores=self.cores,
                progress=self.progress,
                checkpoint=work / CHECKPOINT,
                public=self.public_images,
            )
        receipt = public_data.declared(trained.receipt, also_read)
        digest = write_generator(trained.state, out / GENERATOR)
        libraries = _ARRAY_LIBRARIES if is_array_method(run.method) else FIT_LIBRARIES
        return {
            **started,
            **({"spending": entry} if private else {}),
            "digest": digest,
            "privacy": run.accounting.full_receipt(receipt, started["learning"]),
            "seconds": trained.seconds,
            "processor": hardware.processor(),
            **trained.hardware,
            "versions": versions(*libraries),
        }

    def _ready_to_train(self, started: StartedFit) -> Self:
        """The run with the facts that it learnt, or an error if they admit no fit."""
        if problem := started.get("problem"):
            raise StoppedError(f"{_STOPPED} {problem}.")
        run = self.with_learnt_facts(started)
        try:
            _ = run.budget
        except UsageError as error:
            if not started["learning"]:
                raise
            raise StoppedError(f"{_STOPPED} {error}") from None
        return run

    def _started(self, work: Path, secret: int | None) -> StartedFit:
        """What the fit is and who asked for it, with its facts. They are learnt only once."""
        if earlier := self.store.read_note(STARTED, work):
            if not self._must_redo(earlier):
                return earlier
            (work / CHECKPOINT).unlink(missing_ok=True)
        if (stored := self.store.read(FITS, self.key)) and self._must_redo(stored):
            self.progress.note(f"The stored fit is made again, because {stored['fault']}.")
        config, facts, problem = self.config, self.config.dataset.facts, None
        learning: list[Json] = []
        if config.dataset.private and not config.dataset.has_learnt_facts and facts:
            if source := self.accounting.facts_source:
                facts, learning = self.accounting.reused_facts, source["learning"]
            elif self.accounting.protected:
                if secret is None:
                    raise DamagedError(
                        f"{work / STARTED} is missing or damaged. Restore it, or delete its folder "
                        "and add refit=true to spend ε on a new fit."
                    )
                data = self.paths.with_split(config, self.store)
                facts, problem = self.accounting.learner.learn(data, secret)
                learning = self.accounting.learner.noise.receipts(facts.cost)
            config = config if problem else config.with_facts(facts)
        request = {"typed": config.typed, "profile": config.profile, "code": code_digest()}
        started = {
            "kind": config.kind.name,
            "inputs": self.inputs,
            "request": None if config.fit else request | {"time": time.time()},
            "schema": inputs.schema(config),
            "settings": inputs.of_fit(config, "")["method"]["settings"],
            "facts": facts and asdict(facts),
            "learning": learning,
            "problem": problem,
            "split": config.split if config.dataset.private else "public",
            "fault": None,
        }
        self.store.write_note(STARTED, work, started)
        return self._started(work, secret)

    def _sample(self, fitted: StoredFit) -> StoredSamples:
        config, wanted = self.config, inputs.of_samples(self.config, fitted["digest"])
        writer = config.kind.writer
        sampling = Sampling(
            config.samples,
            config.draw_seed,
            config.warp_strength,
            config.balanced,
            real_data=config.method.gives_records,
        )

        def make(work: Path, out: Path) -> Json:
            from ppds_bench.pipeline import stages

            started = time.monotonic()
            batches = stages.draw(
                config.kind,
                self.method,
                read_generator(self.store.folder(FITS, fitted["id"]) / GENERATOR, fitted["digest"]),
                config.schema,
                sampling,
                device=config.device,
                progress=self.progress,
                cores=self.cores,
            )
            written = writer.store(batches, config.schema, out)
            return {"inputs": wanted, **written, "seconds": time.monotonic() - started}

        label, files = self.label("sampling"), (ARRAYS, *writer.previews.values())
        return self.store.produce(SAMPLES, key_of(wanted), label, files, make, self.progress.note)
