"""One cell of the benchmark, and its first two cached stages: fit → sample.

A stage that is stored costs no import of PyTorch, so those imports sit inside the stages.
"""

import contextlib
import importlib.metadata
import platform
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ppds_bench.config import RunConfig
from ppds_bench.core import Json, Records, UsageError
from ppds_bench.core.progress import Progress
from ppds_bench.data.datasets import Splits
from ppds_bench.pipeline import cautions
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store import spending
from ppds_bench.store.folder import Store, key_of

if TYPE_CHECKING:
    import torch

    from ppds_bench.methods.base import Method
    from ppds_bench.privacy.plan import Budget

VERSIONS = {"fits": 1, "samples": 1}
"""Raise a stage's number whenever its output changes, so that stored ones are not reused."""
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
        return WithShares(method, self.config.delta) if self.config.dataset.private else method

    @cached_property
    def budget(self) -> "Budget":
        from ppds_bench.privacy.accounting import calibrate

        config = self.config
        return calibrate(self.method.plan(config.schema, config.eps), config.eps, config.delta)

    @cached_property
    def device(self) -> "torch.device":
        from ppds_bench.pipeline import devices

        device = devices.resolve(self.config.device)
        return devices.resolve("cpu") if self.method.cpu_only else device

    def label(self, stage: str) -> str:
        config = self.config
        return f"{stage} of {config.method.name} on {config.dataset.name} at eps={config.eps:g}"

    def _inputs(self, stage: str) -> Json:
        config = self.config
        return {
            "version": VERSIONS[stage],
            "method": asdict(config.method),
            "schema": asdict(config.schema),
            "seed": config.seed,
        }

    def check(self) -> None:
        """Mistakes in the method's settings, the budget or the device surface here."""
        _ = self.device, self.budget
        self._require_guarantee(self.budget.plan.raw_access)

    def _require_guarantee(self, caveat: str | None) -> None:
        config = self.config
        allowed = config.allow_no_guarantee or config.method.real_data
        if caveat and config.dataset.private and not allowed:
            raise UsageError(
                f"{config.method.name} has no privacy guarantee: {caveat}. Choose another method, "
                "or add allow_no_guarantee=true to let it read your images all the same."
            )

    def fit_inputs(self, train: Records) -> Json:
        config, inputs = self.config, self._inputs("fits")
        if config.dataset.private and config.method.target.startswith("ppds_bench."):
            # Only sampling reads it, so it must not cost a second budget. On public data it stays,
            # because the key seeds the noise of the committed results.
            inputs["method"]["settings"].pop("black", None)
        return inputs | {
            "eps": config.eps,
            "delta": config.delta,
            "data": train.digest(),
            # So that a fit with seeded noise on the same records is never taken for this one.
            **({"noise": "entropy"} if config.dataset.private else {}),
        }

    def sample_inputs(self, fitted: Json) -> Json:
        config = self.config
        return self._inputs("samples") | {
            "seed": config.draw_seed,
            "generator": fitted["digest"],
            "samples": config.samples,
            "warp_strength": config.warp_strength,
        }

    def fit(self, train: Records) -> Json:
        config, inputs = self.config, self.fit_inputs(train)
        key = key_of(inputs)

        def make(work: Path, out: Path) -> Json:
            import torch

            from ppds_bench.pipeline import devices, fit

            self.check()
            checkpoint = work / "checkpoint.pt"
            with self._accounted(train, work, checkpoint) as account, devices.threads(self.cores):
                fitted = fit.fit(
                    self.method,
                    train,
                    config.schema,
                    self.budget,
                    seed=config.seed,
                    # The built-in datasets are public, so their noise may repeat.
                    secret_seed=None if config.dataset.private else int(key, 16),
                    device=self.device,
                    progress=self.progress,
                    checkpoint=checkpoint,
                    interval=config.checkpoint_seconds,
                )
                threads = torch.get_num_threads()
            return {
                "inputs": inputs,
                "digest": fit.save_state(fitted.state, out / "generator.npz"),
                "privacy": fitted.receipt | account.pop("privacy", {}),
                **account,
                "seconds": fitted.seconds,
                "device": self.device.type,
                "threads": threads,
                "versions": versions(),
            }

        files = ("generator.npz",)
        record = self.store.produce("fits", key, self.label("fit"), files, make, self.progress.note)
        self._require_guarantee(record["privacy"]["caveat"])
        return record

    @contextlib.contextmanager
    def _accounted(self, train: Records, work: Path, checkpoint: Path) -> Iterator[Json]:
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
        for warning in cautions.before(self):
            self.progress.note(f"Warning. {warning}")
        # Only the cell's own split is known to move no other record when one is added.
        attacked = train.digest() != self.splits.train.digest()
        cost = {
            "label": self.label("fit"),
            "guarantee": "none" if attacked else self.budget.guarantee,
            "attacked": attacked,
            "epsilon": config.eps if self.budget.plan.releases else 0.0,
            "delta": config.delta,
        }
        with spending.entered(self.store, work, checkpoint, cost) as entry:
            yield {spending.STAGE: entry, "privacy": {"public": own.public}}

    def sample(self, fitted: Json) -> Json:
        config, inputs = self.config, self.sample_inputs(fitted)

        def make(work: Path, out: Path) -> Json:
            from ppds_bench.pipeline import devices, fit, sample

            started = time.monotonic()
            batches = sample.draw(
                self.method,
                fit.load_state(self.store.folder("fits", fitted["id"]) / "generator.npz"),
                config.schema,
                config.samples,
                seed=config.draw_seed,
                warp_strength=config.warp_strength,
                device=self.device,
                progress=self.progress,
            )
            with devices.threads(self.cores):
                written = sample.write(batches, config.schema, out)
            return {"inputs": inputs, **written, "seconds": time.monotonic() - started}

        key, files = key_of(inputs), ("samples.npz", "samples.png")
        label = self.label("sampling")
        return self.store.produce("samples", key, label, files, make, self.progress.note)
