"""DP-FETA: a diffusion model that first learns noised mean images, and then trains by DP-SGD."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Fit, State
from ppds_bench.core.settings import Count, Fraction, Positive, Share
from ppds_bench.kinds.images.methods.diffusion import Diffusion
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release
from ppds_bench.privacy.schedules import with_sums

_OPERATIONS, _MOST_MAGNITUDE = 2, 9
"""Of RandAugment."""
_SHARPENING = torch.tensor([[0.0, -1, 0], [-1, 5, -1], [0, -1, 0]])


@dataclass(frozen=True)
class DPFETA(Diffusion):
    learning_rate: Positive
    central_images: Count
    central_rate: Fraction
    central_share: Share
    warm_up_steps: Count
    warm_up_rate: Positive

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        central = Release("central_images", "sum", self.central_images, self.central_rate)
        return with_sums(self._denoiser_release(schema), [central], self.central_share)

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema = data.schema
        network = self.network(schema).to(run.device)
        central = run.once("central_images", lambda: self._central_images(data, run)).cpu()
        labels = torch.arange(len(central), device=run.device) % schema.n_classes

        optimiser = training.adam(network.parameters(), self.warm_up_rate)
        for step in run.steps(self.warm_up_steps, network=network, optimiser=optimiser):
            training.set_rate(optimiser, self.warm_up_rate * min((step + 1) / 50, 1))
            images = augmented(central).to(run.device)
            training.descend(optimiser, self._public_loss(network, schema, images, labels))

        average = training.Average(network, self.averaging)
        optimiser = training.adam(network.parameters(), self.learning_rate)
        for step in run.steps(self.steps, network=network, average=average, optimiser=optimiser):
            training.set_rate(optimiser, self.learning_rate * min((step + 1) / 10, 1))
            training.descend_flat(optimiser, self._private_gradient(network, data))
            average.update(step)
        return average.network.state_dict()

    def _central_images(self, data: PrivateData, run: Fit) -> Tensor:
        """Each class's noised mean image in each of some Poisson batches, the classes in turn."""
        schema, classes = data.schema, data.schema.n_classes
        coarse = torch.empty(schema.shape)[:, ::2, ::2].shape
        sums = [
            data.noised_sum(
                "central_images",
                lambda x, y: (x[:, ::2, ::2].flatten(), y),
                clip=math.sqrt(coarse.numel()),
                groups=classes,
            ).cpu()
            for _ in range(self.central_images)
        ]
        # A batch's own counts are secret, so its sums are divided by the expected ones.
        shares = torch.full((classes,), 1 / classes) if run.shares is None else run.shares.cpu()
        counts = (self.central_rate * schema.size * shares).clamp(min=1)
        means = (torch.stack(sums) / counts[:, None]).view(-1, *coarse)
        return cleaned(means, schema.shape[1:])


def cleaned(means: Tensor, sides: tuple[int, ...]) -> Tensor:
    """Noised coarse images at full size, after a median filter. Grey ones are sharpened too."""
    images = F.interpolate(means.clamp(0, 1), sides, mode="bilinear")
    windows = F.pad(images, [1] * 4, mode="replicate").unfold(2, 3, 1).unfold(3, 3, 1)
    images = windows.flatten(4).median(4).values
    if images.shape[1] == 1:
        images = F.conv2d(F.pad(images, [1] * 4, mode="replicate"), _SHARPENING[None, None])
    return images.clamp(0, 1)


def augmented(images: Tensor) -> Tensor:
    """Each image after its own two RandAugment operations, of its own random magnitude."""
    from torchvision.transforms import RandAugment

    planes = images.mul(255).round().byte()
    if images.shape[1] != 3:  # RandAugment knows grey and RGB, so other channels go as grey images.
        planes = planes[:, :, None]
    magnitudes = torch.randint(1, _MOST_MAGNITUDE + 1, (len(images),)).tolist()
    each = [RandAugment(_OPERATIONS, m)(image) for image, m in zip(planes, magnitudes, strict=True)]
    return torch.stack(each).view_as(images) / 255
