"""DPGEN as published: a score network trained on randomised-response pairs, then a labeller.

It has no differential-privacy guarantee at any setting: see docs/methods/dpgen.md.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema, UsageError
from ppds_bench.core.interfaces.method import Batches, Fit, Method, State, check_batch
from ppds_bench.core.settings import Count, Decay, Positive, Whole
from ppds_bench.kinds.images.methods.networks.dpgen import Labeller, PerceptronScore, RefineNet
from ppds_bench.kinds.images.methods.networks.shared import one_hot
from ppds_bench.models.training import SAMPLE_BATCH, Average, adam, denoising, descend, loaded
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan

Triples = tuple[Tensor, Tensor, Tensor]
"""Noisy inputs, the images that they are paired with, and the pairs' noise levels."""


@dataclass(frozen=True)
class DPGEN(Method):
    candidates: Annotated[int, Field(ge=2)]
    queue: Whole
    levels: Annotated[int, Field(ge=2)]
    highest_level: Positive
    lowest_level: Positive
    network: Literal["perceptron", "refinenet"]
    width: Count
    steps: Count
    batch_size: Count
    learning_rate: Positive
    averaging: Decay
    langevin_steps: Count
    step_size: Positive
    labeller_width: Count
    labeller_steps: Count
    labeller_batch_size: Count
    labeller_learning_rate: Positive

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.batch_size, schema.size)
        check_batch(self.labeller_batch_size, schema.size, "labeller_batch_size")
        if self.lowest_level >= self.highest_level:
            raise UsageError("method.lowest_level must be below method.highest_level.")
        return Plan(raw_access="DPGEN trains on real images and real labels without noise")

    def keep_probability(self, epsilon: float) -> float:
        return 1 / (1 + (self.candidates - 1) * math.exp(-epsilon))

    def fit(self, data: PrivateData, run: Fit) -> State:
        return self._train(data, run, self.steps).state_dict()

    def _train(self, data: PrivateData, run: Fit, score_steps: int) -> nn.ModuleDict:
        x, y = data.raw()
        labeller = Labeller(data.schema, self.labeller_width).to(run.device)
        score = self._score(data.schema).to(run.device)
        average = Average(score, self.averaging)
        labeller_optimiser = adam(labeller.parameters(), self.labeller_learning_rate)
        optimiser = adam(score.parameters(), self.learning_rate)
        ladder = self._ladder().to(run.device)
        keep = self.keep_probability(data.budget.epsilon)
        queue = randomised_triples(x, ladder, keep, self.queue) if self.queue else None

        for step in run.steps(
            self.labeller_steps + score_steps,
            labeller=labeller,
            score=score,
            average=average,
            optimiser=optimiser,
            labeller_optimiser=labeller_optimiser,
        ):
            if step < self.labeller_steps:
                rows = torch.randint(len(x), (self.labeller_batch_size,), device=run.device)
                truth = one_hot(y[rows], data.schema.n_classes)
                # On CUDA a NaN would trip an assert in the loss, and fail the whole process.
                chances = labeller(x[rows]).softmax(1).nan_to_num()
                descend(labeller_optimiser, F.binary_cross_entropy(chances, truth))
                continue
            if queue:
                rows = torch.randint(self.queue, (self.batch_size,), device=run.device)
                noisy, target, level = (part[rows] for part in queue)
            else:
                noisy, target, level = randomised_triples(x, ladder, keep, self.batch_size)
            errors = level * score(noisy, level) + (noisy - target) / level
            descend(optimiser, errors.square().sum() / (2 * self.batch_size))
            average.update(step - self.labeller_steps)
        return nn.ModuleDict({"score": average.network, "labeller": labeller})

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        """Draw and label images. The model is unconditional, so `labels` only gives the count."""
        networks = nn.ModuleDict(
            {"score": self._score(schema), "labeller": Labeller(schema, self.labeller_width)}
        )
        networks.load_state_dict(state)
        networks.to(labels.device)
        for batch in labels.split(SAMPLE_BATCH):
            start = torch.rand(len(batch), *schema.shape, device=labels.device)
            images = self._anneal(networks["score"], start)
            yield images, networks["labeller"](images).argmax(1)

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        weights = {k.removeprefix("score."): v for k, v in state.items() if k.startswith("score.")}
        score, level = loaded(self._score(schema), weights), max(self.lowest_level, 0.3)
        return denoising(
            lambda noisy, t: noisy + level**2 * score(noisy, t.view(-1, 1, 1, 1)), x, level
        )

    def _anneal(self, score: nn.Module, x: Tensor) -> Tensor:
        """Annealed Langevin dynamics, then one step that removes the remaining noise."""
        for level in self._ladder().tolist():
            size = self.step_size * (level / self.lowest_level) ** 2
            levels = x.new_full((len(x), 1, 1, 1), level)
            for _ in range(self.langevin_steps):
                x = x + size * score(x, levels) + math.sqrt(2 * size) * torch.randn_like(x)
        return (x + self.lowest_level**2 * score(x, levels)).clamp(0, 1)

    def _ladder(self) -> Tensor:
        return torch.logspace(
            math.log10(self.highest_level), math.log10(self.lowest_level), self.levels
        )

    def _score(self, schema: Schema) -> nn.Module:
        network = PerceptronScore if self.network == "perceptron" else RefineNet
        return network(schema, self.width)


@dataclass(frozen=True)
class DPGENControl(DPGEN):
    """Uniform noise under DPGEN's labeller: what the labels leak with no image model at all."""

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        super().plan(schema, epsilon)
        return Plan(raw_access="the labels come from a classifier trained without noise")

    def fit(self, data: PrivateData, run: Fit) -> State:
        return self._train(data, run, 0).state_dict()

    def _anneal(self, score: nn.Module, x: Tensor) -> Tensor:
        return x


def randomised_triples(x: Tensor, ladder: Tensor, keep: float, count: int) -> Triples:
    """Noise `count` images, and pair each with itself (probability `keep`) or with another."""

    def draw(high: int) -> Tensor:
        return torch.randint(high, (count,), device=x.device)

    source, source_level = draw(len(x)), ladder[draw(len(ladder))]
    noisy = x[source] + source_level[:, None, None, None] * torch.randn_like(x[source])
    kept = torch.rand(count, device=x.device) < keep
    target = x[torch.where(kept, source, (source + 1 + draw(max(len(x) - 1, 1))) % len(x))]
    # A swapped pair takes a level drawn afresh, raised until five deviations span the gap.
    gap = (noisy - target).flatten(1).abs().amax(1)
    spanning = ladder[((5 * ladder >= gap[:, None]).sum(1) - 1).clamp(min=0)]
    level = torch.where(kept, source_level, torch.maximum(ladder[draw(len(ladder))], spanning))
    return noisy, target, level[:, None, None, None]
