"""One cell of the benchmark as three cached stages: fit → sample → score.

A stage that is stored costs no import of PyTorch, so those imports sit inside the stages.
"""

import importlib.metadata
import platform
import time
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ppds_bench.config import RunConfig
from ppds_bench.data.datasets import Splits
from ppds_bench.runner import score
from ppds_bench.runner.progress import Progress
from ppds_bench.runner.store import Record, Store, key_of

if TYPE_CHECKING:
    import torch

    from ppds_bench.methods.base import Method
    from ppds_bench.privacy.plan import Budget

VERSIONS = {"fits": 1, "samples": 1, "scores": 1}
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

    @cached_property
    def method(self) -> "Method":
        method: Method = self.config.method.build()
        return method

    @cached_property
    def budget(self) -> "Budget":
        from ppds_bench.privacy.accounting import calibrate

        config = self.config
        return calibrate(self.method.plan(config.schema, config.eps), config.eps, config.delta)

    @cached_property
    def device(self) -> "torch.device":
        from ppds_bench.runner import devices

        device = devices.resolve(self.config.device)
        return devices.resolve("cpu") if self.method.cpu_only else device

    def label(self, stage: str) -> str:
        config = self.config
        return f"{stage} of {config.method.name} on {config.dataset.name} at eps={config.eps:g}"

    def _inputs(self, stage: str) -> Record:
        config = self.config
        return {
            "version": VERSIONS[stage],
            "method": asdict(config.method),
            "schema": asdict(config.schema),
            "seed": config.seed,
        }

    def fit(self, splits: Splits) -> Record:
        config = self.config
        inputs = self._inputs("fits") | {
            "eps": config.eps,
            "delta": config.delta,
            "data": splits.train.digest(),
        }
        key = key_of(inputs)

        def make(work: Path, out: Path) -> Record:
            import torch

            from ppds_bench.runner import devices, fit

            with devices.threads(self.cores):
                fitted = fit.fit(
                    self.method,
                    splits.train,
                    config.schema,
                    self.budget,
                    seed=config.seed,
                    # The built-in datasets are public, so their noise may repeat.
                    secret_seed=int(key, 16),
                    device=self.device,
                    progress=self.progress,
                    checkpoint=work / "checkpoint.pt",
                    interval=config.checkpoint_seconds,
                )
                threads = torch.get_num_threads()
            return {
                "inputs": inputs,
                "digest": fit.save_state(fitted.state, out / "generator.npz"),
                "privacy": fitted.receipt,
                "seconds": fitted.seconds,
                "device": self.device.type,
                "threads": threads,
                "versions": versions(),
            }

        files = ("generator.npz",)
        return self.store.produce("fits", key, self.label("fit"), files, make, self.progress.note)

    def sample(self, fitted: Record) -> Record:
        config = self.config
        inputs = self._inputs("samples") | {
            "generator": fitted["digest"],
            "samples": config.samples,
            "warp_strength": config.warp_strength,
        }

        def make(work: Path, out: Path) -> Record:
            from ppds_bench.runner import devices, fit, sample

            started = time.monotonic()
            batches = sample.draw(
                self.method,
                fit.load_state(self.store.folder("fits", fitted["id"]) / "generator.npz"),
                config.schema,
                config.samples,
                seed=config.seed,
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

    def jobs(self) -> list[score.Job]:
        evaluation, seed, jobs = self.config.evaluation, self.config.seed, []
        for name in self.config.classifiers:
            if name == "cnn":
                splits, epochs = ("selection", "test"), evaluation.cnn_epochs
                rates = dict.fromkeys(evaluation.cnn_rates)
                jobs += [
                    score.Job(name, evaluation.backend, seed, splits, r, epochs) for r in rates
                ]
            else:
                jobs.append(score.Job(name, evaluation.backend, seed))
        return jobs

    def score(self, sampled: Record, splits: Splits, work: Path) -> dict[score.Job, Record]:
        """Every job's outcome. Each is stored as it finishes; a crash is logged but not stored."""
        config, store = self.config, self.store
        real = {"selection": splits.selection, "test": splits.test}
        digests = {name: records.digest() for name, records in real.items()}
        inputs = {
            job: {
                "version": VERSIONS["scores"],
                "samples": sampled["digest"],
                "classes": config.schema.n_classes,
                "round_pixels": config.evaluation.round_pixels,
                **asdict(job),
                "splits": {name: digests[name] for name in job.splits},
            }
            for job in self.jobs()
        }
        outcomes = {job: store.read("scores", key_of(inputs[job])) or {} for job in inputs}
        missing = [job for job, outcome in outcomes.items() if not outcome]
        if not missing:
            return outcomes

        path = store.folder("samples", sampled["id"]) / "samples.npz"
        train = score.read_samples(path, round_pixels=config.evaluation.round_pixels)
        finished = score.score(
            missing,
            train,
            real,
            n_classes=config.schema.n_classes,
            device=config.device,
            cores=self.cores,
        )
        with self.progress.task("score", len(missing)) as advance:
            for done, (job, outcome) in enumerate(finished, 1):
                record = {"inputs": inputs[job], **outcome, "versions": versions()}
                if "crash" not in outcome:
                    store.commit("scores", key_of(inputs[job]), work, lambda out: record)  # noqa: B023
                outcomes[job] = record
                advance(done)
        return outcomes
