"""One cell of the benchmark, and its first two cached stages: fit → sample.

A stage that is stored costs no import of PyTorch, so those imports sit inside the stages.
"""

import contextlib
import importlib.metadata
import platform
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ppds_bench.config import RunConfig, plugins
from ppds_bench.core import Json, Records, UsageError
from ppds_bench.core.metric import Metric, Needs
from ppds_bench.core.progress import Progress
from ppds_bench.data.datasets import Splits
from ppds_bench.pipeline import cautions, inputs, reuse
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store import spending
from ppds_bench.store.fits import GENERATOR
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import (
    CHECKPOINT,
    FITS,
    SAMPLES,
    STARTED,
    FitInputs,
    StoredFit,
    StoredSamples,
)
from ppds_bench.store.keys import code_digest, key_of

if TYPE_CHECKING:
    import torch

    from ppds_bench.methods.base import Method
    from ppds_bench.privacy.plan import Budget

_PACKAGES = (
    *("ppds", "torch", "numpy", "scikit-learn", "xgboost"),
    *("numba", "opacus", "dp-accounting"),
)


def versions() -> dict[str, str]:
    installed = {name: importlib.metadata.version(name) for name in _PACKAGES}
    return {"python": platform.python_version(), **installed}


@dataclass(frozen=True)
class Cell:
    config: RunConfig
    store: Store
    cores: int
    progress: Progress
    paths: Paths = field(default_factory=Paths)

    @cached_property
    def splits(self) -> Splits:
        return self.paths.splits(self.config)

    @cached_property
    def method(self) -> "Method":
        from ppds_bench.methods.shares import WithShares

        method: Method = self.config.method.build()
        return WithShares(method, self.config.delta) if self.config.dataset.own else method

    @cached_property
    def budget(self) -> "Budget":
        from ppds_bench.privacy.accounting import calibrate

        config = self.config
        return calibrate(self.method.plan(config.schema, config.eps), config.eps, config.delta)

    @cached_property
    def device(self) -> "torch.device":
        from ppds_bench.core import devices

        device = devices.resolve(self.config.device)
        return devices.resolve("cpu") if self.method.cpu_only else device

    @cached_property
    def _metrics(self) -> list[Metric]:
        return [plugins.metric(name, self.paths.config_dir) for name in self.config.metrics]

    def metrics(self, *needs: Needs) -> list[Metric]:
        """The run's metrics that need one of these, or else all of them."""
        return [metric for metric in self._metrics if metric.needs in needs or not needs]

    def label(self, stage: str) -> str:
        return self.config.label(stage)

    def check(self) -> None:
        """Mistakes in the method's settings, the budget or the device surface here."""
        _, key = self.device, self.config.fit
        if key and self.store.read(FITS, key, GENERATOR):
            return
        self._require_guarantee(self.budget.plan.raw_access)
        if key:
            from ppds_bench.pipeline import fit

            wanted = inputs.of_fit(self.config, self.splits.train)
            fit.require_resumable(self.store, key, wanted, self.budget)

    def _require_guarantee(self, caveat: str | None) -> None:
        config = self.config
        allowed = config.allow_no_guarantee or config.method.real_data
        if caveat and config.dataset.private and not allowed:
            raise UsageError(
                f"{config.method.name} has no privacy guarantee: {caveat}. Choose another method, "
                "or add allow_no_guarantee=true to let it read your images all the same."
            )

    def fit(self, train: Records) -> StoredFit:
        config, wanted = self.config, inputs.of_fit(self.config, train)
        key = config.fit or key_of(wanted)
        if not self.store.read(FITS, key, GENERATOR):
            reuse.require_consent(config, self.store, train)

        def make(work: Path, out: Path) -> Json:
            import torch

            from ppds_bench.core import devices
            from ppds_bench.pipeline import fit

            self.check()
            started = self._started(work, wanted)
            with self._accounted(train, work) as account, devices.threads(self.cores):
                fitted = fit.fit(
                    self.method,
                    train,
                    config.schema,
                    self.budget,
                    seed=config.seed,
                    # On public data the noise may repeat.
                    secret_seed=None if config.dataset.private else int(key, 16),
                    device=self.device,
                    progress=self.progress,
                    checkpoint=work / CHECKPOINT,
                    interval=config.checkpoint_seconds,
                )
                threads = torch.get_num_threads()
            return {
                **started,
                "digest": fit.save_state(fitted.state, out / GENERATOR),
                "privacy": fitted.receipt | account.pop("privacy", {}),
                **account,
                "seconds": fitted.seconds,
                "device": self.device.type,
                "threads": threads,
                "versions": versions(),
            }

        label = self.label("fit")
        record = self.store.produce(FITS, key, label, (GENERATOR,), make, self.progress.note)
        self._require_guarantee(record["privacy"]["caveat"])
        return record

    def _started(self, work: Path, wanted: FitInputs) -> Json:
        """What the fit is, and who asked for it. A later version finds it by these."""
        config = self.config
        if config.fit:
            earlier = self.store.note(STARTED, work)
            return {"inputs": wanted, "request": earlier and earlier["request"]}
        request = {"typed": config.typed, "profile": config.profile, "code": code_digest()}
        started = {"inputs": wanted, "request": request | {"time": time.time()}}
        self.store.write_note(STARTED, work, started)
        return started

    @contextlib.contextmanager
    def _accounted(self, train: Records, work: Path) -> Iterator[Json]:
        """Announce and journal a fit on a user's data. Yields what its record gains by that."""
        config = self.config
        if not config.dataset.private:
            yield {}
            return
        own, (channels, height, width) = self.paths.own(config), config.schema.shape
        images = own.train.images
        read = (
            f"Read {len(images.labels):,} images in {len(own.classes)} classes as "
            f"{height} × {width}, {'grey' if channels == 1 else 'RGB'} (data.size, data.mode)"
        )
        self.progress.note("; ".join([read, *images.notes]) + ".")
        for warning in cautions.before(config, self.paths, self.splits):
            self.progress.note(f"Warning. {warning}")
        # Only the cell's own split is known to move no other record when one is added.
        attacked = train.digest() != self.splits.train.digest()
        cost = {
            "label": self.label("fit"),
            "method": config.method.name,
            "method_version": config.method.version,
            "code": code_digest(),
            "eps": config.eps,
            "guarantee": "none" if attacked else self.budget.guarantee,
            "attacked": attacked,
            "epsilon": config.eps if self.budget.plan.releases else 0.0,
            "delta": config.delta,
        }
        with spending.entered(self.store, work, cost) as entry:
            yield {"spending": entry, "privacy": {"public": own.public}}

    def sample(self, fitted: StoredFit) -> StoredSamples:
        config, wanted = self.config, inputs.of_samples(self.config, fitted["digest"])

        def make(work: Path, out: Path) -> Json:
            from ppds_bench.core import devices
            from ppds_bench.pipeline import fit, sample

            started = time.monotonic()
            batches = sample.draw(
                self.method,
                fit.load_state(self.store.folder(FITS, fitted["id"]) / GENERATOR),
                config.schema,
                config.samples,
                seed=config.draw_seed,
                warp_strength=config.warp_strength,
                device=self.device,
                progress=self.progress,
            )
            with devices.threads(self.cores):
                written = sample.write(batches, config.schema, out)
            return {"inputs": wanted, **written, "seconds": time.monotonic() - started}

        key, files = key_of(wanted), ("samples.npz", "samples.png")
        label = self.label("sampling")
        return self.store.produce(SAMPLES, key, label, files, make, self.progress.note)
