"""What DPDM and DP-FETA share: the denoiser, its two kinds of training step, and the sampler."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import torch
from torch import Tensor

from ppds_bench.core import Schema, UsageError
from ppds_bench.core.interfaces.method import Batches, Method, State, check_batch
from ppds_bench.core.settings import Count, Decay, NonNegative, Positive, Whole
from ppds_bench.kinds.images.methods.networks.unet import UNet, loss_weight
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Release

_LOG_DEVIATION, _NO_CLASS, _SPACING = 1.2, NormalDist().inv_cdf(0.1), 7
_SAMPLE_BATCH = 100


@dataclass(frozen=True)
class Diffusion(Method):
    steps: Count
    batch_size: Count | None
    draws: Count
    clip: Positive
    averaging: Decay
    widths: tuple[Count, ...]
    blocks: Count
    patch: Count
    attention: bool
    overview: Whole
    usual_noise: Positive
    sampling_steps: Count
    first_noise: Positive
    last_noise: Positive
    stochastic: bool
    guidance: NonNegative

    def __post_init__(self) -> None:
        if self.last_noise >= self.first_noise:
            raise UsageError("method.last_noise must be below method.first_noise.")

    def _batch_size(self, schema: Schema) -> int:
        return self.batch_size or math.ceil(schema.size / 100)

    def _denoiser_release(self, schema: Schema) -> Release:
        check_batch(batch_size := self._batch_size(schema), schema.size)
        return Release("denoiser", "gradient", self.steps, batch_size / schema.size)

    def _public_loss(self, network: UNet, schema: Schema, images: Tensor, labels: Tensor) -> Tensor:
        """The mean loss on images that need no protection."""
        normals = torch.randn(len(images), schema.features + 2, device=images.device)
        encode = encoder(schema, self.usual_noise)
        noisy, deviations, labels, target = torch.vmap(encode)(images, labels, normals)
        mean: Tensor = torch.vmap(loss)(network(noisy, deviations, labels), target).mean()
        return mean

    def _private_gradient(self, network: UNet, data: PrivateData) -> Tensor:
        """One noised gradient of the mean loss on the records."""
        total = data.noised_gradient(
            "denoiser",
            network,
            encoder(data.schema, self.usual_noise),
            loss,
            clip=self.clip if data.budget.guarantee == "dp" else math.inf,
            normals=data.schema.features + 2,
            draws=self.draws,
        )
        return total.div_(self._batch_size(data.schema))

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
