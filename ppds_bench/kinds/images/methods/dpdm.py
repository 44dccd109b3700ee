"""DPDM: a diffusion model trained by DP-SGD, after a start on DP-GMM's samples if so set."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Literal

import torch
from torch import Tensor

from ppds_bench.core import Schema, UsageError, registry
from ppds_bench.core.interfaces.method import Batches, Fit, Method, State, check_batch
from ppds_bench.core.settings import Count, Decay, NonNegative, Positive, Share, Whole
from ppds_bench.kinds.images.methods.dp_gmm import DPGMM
from ppds_bench.kinds.images.methods.dp_gmm_edges import DPGMMEdges
from ppds_bench.kinds.images.methods.networks.unet import UNet, loss_weight
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release
from ppds_bench.privacy.schedules import with_sums

_LOG_DEVIATION, _NO_CLASS, _SPACING = 1.2, NormalDist().inv_cdf(0.1), 7
_PRETRAINING_BATCH, _SAMPLE_BATCH = 64, 100
_RATE_AFTER_PRETRAINING, _RATE_FROM_SCRATCH = 0.0005, 0.004


@dataclass(frozen=True)
class DPDM(Method):
    steps: Count
    batch_size: Count | None
    draws: Count
    clip: Positive
    learning_rate: Positive | None
    averaging: Decay
    widths: tuple[Count, ...]
    blocks: Count
    patch: Count
    attention: bool
    overview: Whole
    usual_noise: Positive
    pretraining: Literal["none", "dp_gmm", "dp_gmm_edges"]
    pretraining_share: Share
    pretraining_samples: Count
    pretraining_steps: Count
    pretraining_rate: Positive
    sampling_steps: Count
    first_noise: Positive
    last_noise: Positive
    stochastic: bool
    guidance: NonNegative

    def __post_init__(self) -> None:
        if self.last_noise >= self.first_noise:
            raise UsageError("method.last_noise must be below method.first_noise.")

    @property
    def cpu_only(self) -> bool:  # type: ignore[override]
        return self.pretraining != "none"

    def _teacher(self) -> Method | None:
        if self.pretraining == "none":
            return None
        settings = registry.built_in("method")[self.pretraining].fields["settings"]
        return (DPGMM if self.pretraining == "dp_gmm" else DPGMMEdges)(**settings)

    def _batch_size(self, schema: Schema) -> int:
        return self.batch_size or math.ceil(schema.size / 100)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(batch_size := self._batch_size(schema), schema.size)
        denoiser = Release("denoiser", "gradient", self.steps, batch_size / schema.size)
        if not (teacher := self._teacher()):
            return Plan((denoiser,))
        sums = teacher.plan(schema, epsilon).releases
        return with_sums(denoiser, sums, self.pretraining_share)

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, teacher = data.schema, self._teacher()
        network = self.network(schema).to(run.device)
        average = training.Average(network, self.averaging)
        rate = self.learning_rate or (_RATE_AFTER_PRETRAINING if teacher else _RATE_FROM_SCRATCH)
        optimiser = training.adam(network.parameters(), rate)
        first, batch_size = self.pretraining_steps if teacher else 0, self._batch_size(schema)
        clip = self.clip if data.budget.guarantee == "dp" else math.inf
        encode = encoder(schema, self.usual_noise)
        if teacher:
            examples = run.once("pretraining", lambda: self._examples(teacher, data, run))
        for step in run.steps(
            first + self.steps, network=network, average=average, optimiser=optimiser
        ):
            if step < first:
                training.set_rate(
                    optimiser, self.pretraining_rate * min((step + 1) / 50, 1 - step / first)
                )
                rows = torch.randint(len(examples), (_PRETRAINING_BATCH,))
                normals = torch.randn(len(rows), schema.features + 2)
                images, labels = examples[rows] / 255, rows % schema.n_classes
                noisy, deviations, labels, target = torch.vmap(encode)(images, labels, normals)
                denoised = network(noisy, deviations, labels)
                training.descend(optimiser, torch.vmap(loss)(denoised, target).mean())
            else:
                if step == first:  # Clipped gradients have another scale.
                    optimiser.state.clear()
                training.set_rate(optimiser, rate * min((step - first + 1) / 10, 1))
                total = data.noised_gradient(
                    "denoiser",
                    network,
                    encode,
                    loss,
                    clip=clip,
                    normals=schema.features + 2,
                    draws=self.draws,
                )
                training.descend_flat(optimiser, total.div_(batch_size))
            average.update(step)
        return average.network.state_dict()

    def _examples(self, teacher: Method, data: PrivateData, run: Fit) -> Tensor:
        """The teacher's samples, with the classes in turn. As bytes, for checkpoints hold them."""
        labels = torch.arange(self.pretraining_samples) % data.schema.n_classes
        batches = teacher.sample(teacher.fit(data, run), data.schema, labels)
        return torch.cat([images.mul(255).round().byte() for images, _ in batches])

    def network(self, schema: Schema) -> UNet:
        return UNet(schema, self.widths, self.blocks, self.patch, self.attention, self.overview)

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        network = training.loaded(self.network(schema), state)
        return training.denoising(partial(network, label=y), 2 * x - 1, 0.3)

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        network = self.network(schema)
        network.load_state_dict(state)
        network.to(labels.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        most, least = (level ** (1 / _SPACING) for level in (self.first_noise, self.last_noise))
        levels = (torch.linspace(most, least, self.sampling_steps) ** _SPACING).tolist()

        def denoised(x: Tensor, t: float, batch: Tensor) -> Tensor:
            deviation = x.new_full((len(x),), t)
            clean = network(x, deviation, batch)
            if self.guidance:
                clean += self.guidance * (
                    clean - network(x, deviation, 0 * batch + schema.n_classes)
                )
            return clean.clamp_(-1, 1)

        for batch in labels.split(_SAMPLE_BATCH):
            x = self.first_noise * torch.randn(len(batch), *schema.shape, device=labels.device)
            for t, lower in itertools.pairwise(levels):
                # The stochastic form keeps less of the old noise, and makes it up with new.
                clean = denoised(x, t, batch)
                kept = (lower / t) ** (2 if self.stochastic else 1)
                x = clean.lerp(x, kept)
                if self.stochastic:
                    x += math.sqrt(lower**2 - (kept * t) ** 2) * torch.randn_like(x)
            yield (denoised(x, levels[-1], batch) + 1) / 2, batch


def encoder(
    schema: Schema, usual_noise: float
) -> Callable[[Tensor, Tensor, Tensor], tuple[Tensor, ...]]:
    def encode(x: Tensor, y: Tensor, normals: Tensor) -> tuple[Tensor, ...]:
        """The target is the clean image, followed by its loss's weight."""
        clean, deviation = 2 * x - 1, usual_noise * (_LOG_DEVIATION * normals[0]).exp()
        label = torch.where(normals[1] < _NO_CLASS, schema.n_classes, y)
        target = torch.cat([clean.flatten(), loss_weight(deviation)[None]])
        return clean + deviation * normals[2:].view_as(clean), deviation, label, target

    return encode


def loss(denoised: Tensor, target: Tensor) -> Tensor:
    return target[-1] * (denoised.flatten() - target[:-1]).square().mean()
