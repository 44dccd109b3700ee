"""DP-Sinkhorn: a generator follows the noised gradient of an optimal-transport loss."""

import functools
import math
from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.errors import NotApplicableError
from ppds_bench.core.interfaces.method import Batches, Decoder, Fit, Method, State, check_batch
from ppds_bench.core.settings import Count, Decay, NonNegative, Positive, Whole
from ppds_bench.kinds.images.methods.networks.shared import cropped, one_hot, reduced
from ppds_bench.kinds.images.methods.networks.small import SMALL, Coarsen
from ppds_bench.kinds.images.methods.numerics.transport import Transport
from ppds_bench.models.training import (
    BY_BATCH,
    Average,
    adam,
    blacken,
    descend,
    draw_labels,
    generate,
    loaded,
)
from ppds_bench.privacy.clipping import clip_rows
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release


@dataclass(frozen=True)
class DPSinkhorn(Method):
    steps: Count
    batch_size: Count
    batches: Count
    fakes: Count
    debias: Annotated[float, Field(ge=0, le=1)]
    mirrors: Whole
    clip: Positive
    label_weight: NonNegative
    l1_weight: NonNegative
    temperature: Positive
    generator: Literal["conv", "linear", "authors"]
    generator_width: Count
    grid: Count
    coarse: bool
    code_size: Count
    learning_rate: Positive
    weight_decay: NonNegative
    averaging: Decay
    threshold: bool
    black: Decay

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.batch_size, schema.size)
        rate = self.batch_size / schema.size
        return Plan((Release("transport", "batch_feedback", self.steps * self.batches, rate),))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        clip = self.clip if data.budget.guarantee == "dp" else math.inf
        generator = self._generator(schema).to(run.device)
        average = Average(generator, self.averaging)
        optimiser = adam(generator.parameters(), self.learning_rate, weight_decay=self.weight_decay)
        coarsen = Coarsen(schema, self.grid if self.coarse else max(schema.shape)).to(run.device)
        pixels, n = coarsen.features, self.fakes
        diameter = math.sqrt(4 * schema.features + classes * self.label_weight**2)
        transport = Transport(pixels, self.l1_weight, diameter, self.temperature)
        spare = 0 if self.mirrors else int(self.debias * n)
        batches = (self.batches, self.batch_size) if self.batches > 1 else None

        def points(rows: Tensor, labels: Tensor) -> Tensor:
            signed = 2 * rows.detach() - coarsen.scale
            return torch.cat([signed, self.label_weight * one_hot(labels, classes)], dim=1)

        def pull(fake: Tensor, x: Tensor, y: Tensor) -> Tensor:
            return 2 * transport.slopes(fake, points(coarsen(x), y), both=False)[0]

        def feedback(fake: Tensor, repulsion: Tensor, x: Tensor, y: Tensor) -> Tensor:
            return pull(fake, x, y) - repulsion

        @torch.no_grad()
        def mirrored(fake: Tensor) -> Tensor:
            """The mean pull of batches of fakes, which have a real batch's size and so its bias."""
            labels = draw_labels(run, classes, self.mirrors * self.batch_size)
            x, y = (t.unflatten(0, (self.mirrors, -1)) for t in (generator(labels), labels))
            return torch.vmap(functools.partial(pull, fake))(x, y).mean(0)

        parts = {"generator": generator, "average": average, "optimiser": optimiser}
        for step in run.steps(self.steps, **parts):
            labels = draw_labels(run, classes, n)
            labels = torch.cat([labels, labels[:spare]])
            rows = coarsen(generator(labels))
            fake = points(rows, labels)
            repulsion = mirrored(fake) if self.mirrors else torch.zeros_like(rows)
            if spare:
                # The loss is 2·OT(X, real) − OT(X, X″): X is the first n rows, and X″ the last n.
                repulsion[:n], second = transport.slopes(fake[:n], fake[spare:], both=True)
                repulsion[spare:] += second
            block = functools.partial(feedback, fake[:n], repulsion[:n])
            private = data.noised_feedback(
                "transport", repulsion[:n], block, clip=clip, batches=batches
            )
            public = clip_rows(-repulsion[n:].reshape(1, -1), clip).view_as(repulsion[n:])
            descend(optimiser, rows, 2 * torch.cat([private / self.batches, public]))
            average.update(step)
        return average.network.state_dict()

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for images, batch in generate(self._generator(schema), state, labels):
            yield blacken(images, 0.5 if self.threshold else self.black), batch

    def decoder(self, state: State, schema: Schema) -> Decoder:
        if self.generator == "authors":
            raise NotApplicableError(BY_BATCH)
        return loaded(self._generator(schema), state)

    def _generator(self, schema: Schema) -> nn.Module:
        if self.generator == "authors":
            return Generator(schema, self.code_size, self.generator_width)
        return SMALL[self.generator](schema, schema.n_classes, self.code_size, self.grid)


class Generator(nn.Module):
    """The authors' DCGAN. Batch norm uses the statistics of the batch, also when sampling."""

    def __init__(self, schema: Schema, code_size: int, width: int) -> None:
        super().__init__()
        self.schema, self.code_size = schema, code_size
        self.embedding = nn.Embedding(schema.n_classes, 8)
        self.layers = nn.Sequential()
        for layer in (
            nn.ConvTranspose2d(code_size + 8, 4 * width, reduced(schema, 4), bias=False),
            nn.ConvTranspose2d(4 * width, 2 * width, 4, 2, 1, bias=False),
            nn.ConvTranspose2d(2 * width, width, 4, 2, 1, bias=False),
        ):
            norm = nn.BatchNorm2d(layer.out_channels, track_running_stats=False)
            self.layers.extend([layer, norm, nn.LeakyReLU(0.2)])
        self.layers.extend([nn.Conv2d(width, schema.shape[0], 3, padding=1), nn.Tanh()])

    def forward(self, labels: Tensor) -> Tensor:
        code = torch.rand(len(labels), self.code_size, device=labels.device)
        inputs = torch.cat([code, self.embedding(labels)], dim=1)[..., None, None]
        return cropped((self.layers(inputs) + 1) / 2, self.schema)
