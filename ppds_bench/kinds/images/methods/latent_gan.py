"""A DP-GAN on the codes of an autoencoder that has learnt from another, public dataset."""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema, registry
from ppds_bench.core.interfaces.method import Fit, PublicImages, State, check_batch
from ppds_bench.core.settings import Count, Positive
from ppds_bench.kinds.images.methods.generators import NetworkMethod
from ppds_bench.kinds.images.methods.networks.shared import one_hot, perceptron
from ppds_bench.kinds.images.methods.networks.small import Coarsen, Enlarge
from ppds_bench.models import training
from ppds_bench.privacy.clipping import Term
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_BETAS, _BATCH, _AUTOENCODER_RATE = (0.5, 0.999), 128, 0.005
_CODE_NOISE = 0.05
"""Added to codes of unit variance, so that the decoder learns the space between them."""


@dataclass(frozen=True)
class LatentGAN(NetworkMethod):
    public: tuple[Literal["mnist", "fashion_mnist", "cifar10", "digits"], ...]
    autoencoder_steps: Count
    grid: Count
    code_size: Count
    hidden: Count
    steps: Count
    batch_size: Count | None
    clip: Positive
    discriminator_steps: Count
    discriminator_learning_rate: Positive

    def _batch_size(self, schema: Schema) -> int:
        return self.batch_size or math.ceil(schema.size / 100)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(batch_size := self._batch_size(schema), schema.size)
        return Plan((Release("discriminator", "gradient", self.steps, batch_size / schema.size),))

    def network(self, schema: Schema) -> "Network":
        return Network(schema, self)

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        batch_size = self._batch_size(schema)
        network = self.network(schema).to(run.device)
        encoder = self._pretrained(network, schema, run)
        judge = perceptron([self.code_size + classes, self.hidden // 2 + 1, 1], nn.ReLU).to(
            run.device
        )
        average = training.Average(network, self.averaging)
        optimiser = training.adam([network.weight], self.learning_rate, _BETAS)
        rival = training.adam(judge.parameters(), self.discriminator_learning_rate, _BETAS)
        clip = self.clip if data.budget.guarantee == "dp" else math.inf

        def labelled(codes: Tensor, y: Tensor) -> Tensor:
            return torch.cat([codes, math.sqrt(self.code_size) * one_hot(y, classes)], -1)

        def real_loss(logits: Tensor) -> Tensor:
            return F.softplus(-logits)

        parts = {"generator": network, "discriminator": judge, "average": average}
        with data.transformed(lambda x: encoder(x[None])[0]):
            for step in run.steps(self.steps, **parts, optimiser=optimiser, rival=rival):
                labels = training.draw_labels(run, classes, _BATCH)
                inputs = labelled(network.codes(labels), labels)
                fake = Term(inputs, F.softplus, batch_size / _BATCH)
                total = data.noised_gradient(
                    "discriminator", judge, labelled, real_loss, clip=clip, public=[fake]
                )
                training.descend_flat(rival, total.div_(batch_size))
                if (step + 1) % self.discriminator_steps == 0:
                    training.descend(optimiser, real_loss(judge(inputs)).mean())
                    average.update(step // self.discriminator_steps)
        return average.network.state_dict()

    def fetch(self, schema: Schema, public: PublicImages) -> tuple[str, Tensor] | None:
        shapes = {name: registry.built_in("dataset")[name].fields["shape"] for name in self.public}
        return public(sorted(self.public, key=lambda name: shapes[name][0] != schema.shape[0]))

    def _pretrained(self, network: "Network", schema: Schema, run: Fit) -> nn.Module:
        """Train the network's decoder, and give its encoder."""
        found, coarsen = self.fetch(schema, run.public_images), Coarsen(schema, self.grid)
        norm = nn.BatchNorm1d(self.code_size, affine=False)
        encoder = nn.Sequential(coarsen, nn.Linear(coarsen.features, self.code_size), norm)
        weights = [*encoder.to(run.device).parameters(), *network.decoder.parameters()]
        learnt: list[Tensor] = [
            *weights,
            norm.get_buffer("running_mean"),
            norm.get_buffer("running_var"),
        ]

        def train() -> Tensor:
            images = found[1] if found else torch.rand(_BATCH, schema.shape[0], 4, 4)
            optimiser = training.adam(weights, _AUTOENCODER_RATE)
            for step in range(self.autoencoder_steps):
                training.set_rate(
                    optimiser, _AUTOENCODER_RATE * (1 - step / self.autoencoder_steps)
                )
                batch = _varied(images, schema).to(run.device)
                codes = encoder(batch)
                logits = network.decoder(codes + _CODE_NOISE * torch.randn_like(codes))
                rows = (coarsen(batch) / coarsen.scale).clamp(0, 1)
                training.descend(optimiser, F.binary_cross_entropy_with_logits(logits, rows))
            return nn.utils.parameters_to_vector(learnt).detach()

        nn.utils.vector_to_parameters(run.once("autoencoder", train).clone(), learnt)
        if found:
            run.pretrained(found[0], learnt)
        return encoder.eval()


def _varied(images: Tensor, schema: Schema) -> Tensor:
    """A batch of public images in the data's shape, turned and shifted.

    Otherwise the decoder could draw nothing but the objects of the public dataset.
    """
    batch = images[torch.randint(len(images), (_BATCH,))]
    if batch.shape[1] != schema.shape[0]:
        batch = batch.mean(1, keepdim=True).expand(-1, schema.shape[0], -1, -1)
    shifts = torch.randint(batch.shape[2], (8, 2)).tolist()
    parts = (
        part.rot90(turn, (2, 3)).roll(shifts[turn], (2, 3))
        for turn, part in enumerate(batch.chunk(8))
    )
    return F.interpolate(torch.cat(list(parts)), schema.shape[1:], mode="bilinear")


class Network(nn.Module):
    """A generator whose codes are affine in a normal draw for each class, and then decoded."""

    def __init__(self, schema: Schema, method: LatentGAN) -> None:
        super().__init__()
        self.classes, self.size = schema.n_classes, method.code_size
        self.enlarge = Enlarge(schema, method.grid)
        self.decoder = perceptron(
            [self.size, method.hidden, math.prod(self.enlarge.coarse)], nn.ReLU
        )
        self.weight = nn.Parameter(
            F.pad(0.5 * torch.eye(self.size), (0, 0, 1, 0)).repeat(self.classes, 1)
        )

    def codes(self, labels: Tensor) -> Tensor:
        draw = F.pad(
            torch.randn(len(labels), 1, self.size, device=labels.device), (1, 0), value=3.0
        )
        return (one_hot(labels, self.classes)[..., None] * draw).flatten(1) @ self.weight

    def forward(self, labels: Tensor) -> Tensor:
        return self.enlarge(self.decoder(self.codes(labels)))
