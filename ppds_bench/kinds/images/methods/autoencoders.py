"""What DP-VAE and P3GM share: DP-SGD on a loss in which every term belongs to one record."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Fit, State, check_batch
from ppds_bench.core.settings import Count, NonNegative, Positive
from ppds_bench.kinds.images.methods.generators import NetworkMethod
from ppds_bench.kinds.images.methods.networks.small import Coarsen, Enlarge
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Release

LABEL_WEIGHT = 3.0
LOG_VARIANCES = (-8.0, 2.0)
"""Noise could drive a variance to overflow."""
_LIKELIHOOD_DRAWS = 16


class Autoencoder(nn.Module):
    """Given labels alone it draws images. Given records and normals too, it gives their losses."""

    def __init__(self, schema: Schema, grid: int) -> None:
        super().__init__()
        self.coarsen, self.enlarge = Coarsen(schema, grid), Enlarge(schema, grid)

    def drawn(self, labels: Tensor) -> Tensor:
        """The coarse logits of a new image for each label."""
        raise NotImplementedError

    def coded(self, rows: Tensor, labels: Tensor, normals: Tensor) -> tuple[Tensor, Tensor]:
        """Encode coarse pixels, and return the logits that rebuild them and each code's penalty."""
        raise NotImplementedError

    def pixels(self, images: Tensor) -> Tensor:
        return self.coarsen(images) / self.coarsen.scale

    def forward(self, labels: Tensor, *records: Tensor) -> Tensor:
        if not records:
            return self.enlarge(self.drawn(labels))
        rows, normals = records
        logits, penalty = self.coded(rows, labels, normals)
        return (F.softplus(logits) - logits * rows).sum(-1) + penalty


@dataclass(frozen=True)
class Variational(NetworkMethod):
    steps: Count
    batch_size: Count | None
    clip: Positive
    grid: Count
    code_size: Count
    hidden: Count
    beta: Positive
    spread: Positive
    components: Count
    rounds: Count
    grain: NonNegative

    def network(self, schema: Schema) -> Autoencoder:
        raise NotImplementedError

    def _batch_size(self, schema: Schema) -> int:
        return self.batch_size or math.ceil(schema.size / 100)

    def gradients(self, schema: Schema) -> Release:
        check_batch(batch_size := self._batch_size(schema), schema.size)
        return Release("autoencoder", "gradient", self.steps, batch_size / schema.size)

    def trained(self, network: Autoencoder, data: PrivateData, run: Fit) -> State:
        average = training.Average(network, self.averaging)
        optimiser = training.adam(network.parameters(), self.learning_rate)

        def encode(x: Tensor, y: Tensor, normals: Tensor) -> tuple[Tensor, ...]:
            """The network gives the loss itself, so the target is a placeholder."""
            return y, x, normals, y

        with data.transformed(network.pixels):
            for step in run.steps(
                self.steps, network=network, average=average, optimiser=optimiser
            ):
                training.set_rate(optimiser, self.learning_rate * (1 - 0.8 * step / self.steps))
                total = data.noised_gradient(
                    "autoencoder",
                    network,
                    encode,
                    lambda loss, _: loss,
                    clip=self.clip,
                    normals=self.code_size,
                )
                training.descend_flat(optimiser, total.div_(self._batch_size(data.schema)))
                average.update(step)
        return average.network.state_dict()

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        """Each pixel's mean p from the decoder, plus `grain` of its deviation √(p(1 − p)).

        The means alone vary along few directions, and a classifier then trusts all the others.
        """
        for images, batch in super().sample(state, schema, labels):
            if self.grain:
                deviations = self.grain * (images * (1 - images)).sqrt()
                images = (images + deviations * torch.randn_like(images)).clamp(0, 1)
            yield images, batch

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        network = training.loaded(self.network(schema), state)
        rows, draws = network.pixels(x), torch.randn(_LIKELIHOOD_DRAWS, 1, self.code_size)
        return -torch.stack([network(y, rows, draw.expand(len(y), -1)) for draw in draws]).mean(0)
