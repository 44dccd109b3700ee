"""Fits that an attack makes for itself. They stay in memory, and give only a score."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import torch

from ppds_bench.core import Records, Schema
from ppds_bench.core.interfaces.method import Method, State
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline import fit, sample
from ppds_bench.pipeline.run import Run
from ppds_bench.privacy import accounting
from ppds_bench.privacy.plan import Budget


@dataclass(frozen=True)
class TrialFits:
    run: Run
    method: Method
    schema: Schema
    eps: float

    @cached_property
    def budget(self) -> Budget:
        return accounting.calibrate(
            self.method.plan(self.schema, self.eps), self.eps, self.run.config.delta
        )

    @property
    def auroc_cap(self) -> float | None:
        """Known where the plan is one Gaussian mechanism."""
        budget = self.budget
        if budget.guarantee != "dp" or any(release.rate < 1 for release in budget.plan.releases):
            return None
        return NormalDist().cdf(accounting.gaussian_mu(self.eps, budget.delta) / math.sqrt(2))

    def _seed(self, number: int) -> int:
        return (self.run.config.seed + number) % 2**32

    def fit(self, records: Records, number: int) -> State:
        seed, run = self._seed(number), self.run
        return fit.fit(
            self.method,
            records,
            self.schema,
            self.budget,
            seed=seed,
            secret_seed=seed,
            device=self._device,
            progress=Progress(),
            public=run.public_images,
        ).state

    @property
    def _device(self) -> torch.device:
        return torch.device("cpu") if self.method.cpu_only else self.run.device

    def draw(self, state: State, count: int, number: int) -> Records:
        seed = self._seed(number)
        return sample.all_at_once(self.method, state, self.schema, count, seed, self._device)
