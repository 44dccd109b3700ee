"""GS-WGAN's two critics, and its authors' generator.

A critic's loss is mean D(fake) − mean D(real) + penalty · mean (‖∇D(mix)‖ − 1)² + drift ·
mean D(real)², where each mix lies between a real record and a fake of the same class.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from ppds_bench.core import Schema
from ppds_bench.kinds.images.methods.networks.shared import cropped, one_hot, reduced
from ppds_bench.privacy.critics import Weights

DRIFT = 0.001
LEAK = 0.2


def _partners(fakes: Tensor, y: Tensor) -> Tensor:
    """For each real label, a fake of that class from the [class, variant] table."""
    variants = fakes.shape[1]
    rows = y * variants + torch.arange(len(y), device=y.device) % variants
    return F.embedding(rows, fakes.flatten(0, 1).flatten(1))


def _uniform(*shape: int, inputs: int) -> Tensor:
    """PyTorch's default initialisation for a layer with so many inputs."""
    return (2 * torch.rand(shape) - 1) / math.sqrt(inputs)


class SmallCritic:
    """D(x, y) = e_y · LReLU(W x + b) + v_y · x, with every gradient in closed form.

    W and v are the rows of one matrix, and v_y is a hidden unit that only class y switches on.
    """

    def __init__(self, schema: Schema, width: int, penalty: float) -> None:
        self.schema, self.width, self.penalty = schema, width, penalty

    def initial(self) -> Weights:
        features, classes = self.schema.features, self.schema.n_classes
        return {
            "matrix": _uniform(self.width + classes, features, inputs=features),
            "bias": torch.zeros(self.width),
            "embedding": _uniform(classes, self.width, inputs=self.width),
        }

    def gradients(self, weights: Weights, x: Tensor, y: Tensor, *public: Tensor) -> Weights:
        fakes, mix = public
        n, matrix = len(y), weights["matrix"]
        labels = one_hot(y, self.schema.n_classes)
        embedding = labels @ weights["embedding"]
        inputs = torch.cat([x.flatten(1), _partners(fakes, y)])
        hidden, direct = (inputs @ matrix.T).unflatten(0, (2, n)).tensor_split([self.width], dim=2)
        hidden = hidden + weights["bias"]
        gates = _gates(hidden)
        active = gates * hidden
        real_scores = (embedding * active[0]).sum(1) + (labels * direct[0]).sum(1)
        # The loss's derivative by each real and each fake score.
        by_score = torch.stack([2 * DRIFT * real_scores - 1, torch.ones_like(real_scores)]) / n
        by_score = by_score[..., None]
        by_unit = by_score * torch.cat([embedding * gates, labels.expand(2, -1, -1)], dim=2)

        # ∇D(mix) is units @ matrix, so its norm needs only the matrix's small Gram matrix.
        mixed_gates = _gates(hidden[1] + mix[:, None] * (hidden[0] - hidden[1]))
        units = torch.cat([embedding * mixed_gates, labels], dim=1)
        pulled = units @ (matrix @ matrix.T)
        norms = (pulled * units).sum(1, keepdim=True).clamp(min=1e-12).sqrt()
        by_slope = 2 * self.penalty / n * (1 - 1 / norms)
        by_embedding = (by_score * active).sum(0) + by_slope * pulled[:, : self.width] * mixed_gates
        return {
            "matrix": by_unit.flatten(0, 1).T @ inputs + ((by_slope * units).T @ units) @ matrix,
            "bias": by_unit[..., : self.width].sum((0, 1)),
            "embedding": labels.T @ by_embedding,
        }

    def feedback(self, weights: Weights, image: Tensor, label: Tensor, *public: Tensor) -> Tensor:
        labels = one_hot(label, self.schema.n_classes)
        hidden = (image.reshape(1, -1) @ weights["matrix"].T)[0, : self.width] + weights["bias"]
        units = torch.cat([labels @ weights["embedding"] * _gates(hidden), labels])
        return -F.normalize(units @ weights["matrix"], dim=0)


def _gates(hidden: Tensor) -> Tensor:
    return torch.where(hidden > 0, 1.0, LEAK)


class ConvCritic:
    """The authors' critic: three strided convolutions and a projection, spectrally normalised.

    The power iteration's vectors ("u") advance when the critic trains, never when it is queried.
    """

    def __init__(self, schema: Schema, width: int, penalty: float) -> None:
        self.schema, self.width, self.penalty = schema, width, penalty

    def initial(self) -> Weights:
        channels = [self.schema.shape[0], self.width, 2 * self.width, 4 * self.width]
        features = channels[-1] * math.prod(reduced(self.schema, 8))
        shapes = {f"conv{i}": (channels[i + 1], channels[i], 5, 5) for i in range(3)}
        weights = {"embedding": torch.randn(self.schema.n_classes, features)}
        for name, shape in {**shapes, "linear": (1, features)}.items():
            weights[name] = _uniform(*shape, inputs=math.prod(shape[1:]))
            weights[f"{name}.bias"] = _uniform(shape[0], inputs=math.prod(shape[1:]))
        for name in (*shapes, "linear", "embedding"):
            weights[f"{name}.u"] = F.normalize(torch.randn(len(weights[name])), dim=0)
        return weights

    def gradients(self, weights: Weights, x: Tensor, y: Tensor, *public: Tensor) -> Weights:
        fakes, mix = public
        fake = _partners(fakes, y).view_as(x)
        mixed = fake + mix[:, None, None, None] * (x - fake)
        vectors = {name: u for name, u in weights.items() if name.endswith(".u")}
        for name, u in vectors.items():
            matrix = weights[name.removesuffix(".u")].flatten(1)
            u.copy_(F.normalize(matrix @ (u @ matrix), dim=0))

        def loss(trained: Weights) -> Tensor:
            scaled = self._normalised(trained | vectors)
            real_scores = self._scores(scaled, x, y)
            slopes = torch.func.grad(lambda at: self._scores(scaled, at, y).sum())(mixed)
            norms = (slopes.flatten(1).square().sum(1) + 1e-12).sqrt()
            distance = self._scores(scaled, fake, y) - real_scores
            return (distance + self.penalty * (norms - 1) ** 2 + DRIFT * real_scores**2).mean()

        return torch.func.grad(loss)({k: w for k, w in weights.items() if k not in vectors})

    def feedback(self, weights: Weights, image: Tensor, label: Tensor, *public: Tensor) -> Tensor:
        scaled = self._normalised(weights)
        slope = torch.func.grad(lambda at: self._scores(scaled, at[None], label[None])[0])(image)
        return -F.normalize(slope.flatten(), dim=0)

    @staticmethod
    def _normalised(weights: Weights) -> Weights:
        return {
            name: w / (weights[f"{name}.u"] @ w.flatten(1)).norm() if f"{name}.u" in weights else w
            for name, w in weights.items()
        }

    def _scores(self, weights: Weights, x: Tensor, y: Tensor) -> Tensor:
        for i in range(3):
            x = F.conv2d(x, weights[f"conv{i}"], weights[f"conv{i}.bias"], 2, 2).relu()
        directions = weights["linear"] + one_hot(y, self.schema.n_classes) @ weights["embedding"]
        return (directions * x.flatten(1)).sum(1) + weights["linear.bias"]


class _PixelNorm(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x * (x.square().mean(1, keepdim=True) + 1e-10).rsqrt()


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            _PixelNorm(),
            nn.Upsample(scale_factor=2),
            spectral_norm(nn.Conv2d(width, width, 3, padding=1)),
            _PixelNorm(),
            nn.ReLU(),
            spectral_norm(nn.Conv2d(width, width, 3, padding=1)),
        )
        self.skip = nn.Sequential(
            spectral_norm(nn.Conv2d(width, width, 1)), nn.Upsample(scale_factor=2)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.main(x) + self.skip(x)


class ResNetGenerator(nn.Module):
    """The authors' generator. From `code` fair bits, a class has at most 2^code images."""

    def __init__(self, schema: Schema, classes: int, code: int, width: int) -> None:
        super().__init__()
        self.schema, self.classes, self.code = schema, classes, code
        base = (width, *(math.ceil((side + 2) / 8) for side in schema.shape[1:]))
        self.layers = nn.Sequential(
            spectral_norm(nn.Linear(code + classes, math.prod(base))),
            nn.Unflatten(1, base),
            nn.ReLU(),
            _PixelNorm(),
            *(_Block(width) for _ in range(3)),
            spectral_norm(nn.Conv2d(width, schema.shape[0], 3)),
            nn.Sigmoid(),
        )

    def forward(self, labels: Tensor) -> Tensor:
        code = torch.rand(len(labels), self.code, device=labels.device).round()
        inputs = torch.cat([code, one_hot(labels, self.classes)], dim=1)
        return cropped(self.layers(inputs), self.schema)
