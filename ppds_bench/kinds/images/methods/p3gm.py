"""P3GM: noised PCA is the encoder, noised EM the prior, and DP-SGD trains the decoder."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Fit, State
from ppds_bench.core.settings import Share, Whole
from ppds_bench.kinds.images.methods.autoencoders import (
    LABEL_WEIGHT,
    LOG_VARIANCES,
    Autoencoder,
    Variational,
)
from ppds_bench.kinds.images.methods.networks.shared import one_hot, perceptron
from ppds_bench.kinds.images.methods.numerics import estimators
from ppds_bench.kinds.images.methods.numerics.moments import Moments
from ppds_bench.kinds.images.methods.numerics.prior import Prior
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release
from ppds_bench.privacy.schedules import with_sums

_PRETRAINING_BATCH, _PRETRAINING_RATE, _CLIP = 128, 0.01, 0.9


@dataclass(frozen=True)
class P3GM(Variational):
    sums_share: Share
    pretraining_steps: Whole

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        sums = (
            Release("mean", "sum", share=0.04),
            Release("radius", "sum", share=0.01),
            Release("covariance", "sum", share=0.2),
            Release("prior", "sum", self.rounds, share=0.75),
        )
        return with_sums(self.gradients(schema), sums, self.sums_share)

    def network(self, schema: Schema) -> "Network":
        return Network(schema, self)

    def fit(self, data: PrivateData, run: Fit) -> State:
        network = self.network(data.schema).to(run.device)
        with data.transformed(network.pixels):
            network.basis = run.once("basis", lambda: _principal(data, network, run.device))
            network.prior.values = run.once(
                "prior", lambda: network.prior.improved(data, "prior", network.code, self.rounds)
            )

        # The decoder starts as the inverse of the PCA, which is public by now.
        optimiser = training.adam(network.decoder.parameters(), _PRETRAINING_RATE)
        for _ in range(self.pretraining_steps):
            labels = torch.randint(data.schema.n_classes, (_PRETRAINING_BATCH,), device=run.device)
            codes = network.prior.draw(labels, 1.0)
            rows = (network.basis[0] + codes @ network.basis[1:]).clamp(0, 1)
            loss = nn.functional.binary_cross_entropy_with_logits(
                network.decoded(codes, labels), rows
            )
            training.descend(optimiser, loss)
        return self.trained(network, data, run)


def _principal(data: PrivateData, network: "Network", device: torch.device) -> Tensor:
    """The mean, then each principal axis times its deviation, as rows."""
    ask = Moments(data, exposed=False)
    everyone = torch.tensor([float(data.schema.size)], device=device)
    reach = 0.5 * math.sqrt(network.coarsen.features)
    mean = 0.5 + ask.means("mean", lambda x, y: (x - 0.5, 0 * y), reach, everyone).values[0]

    def offset(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return x - mean, 0 * y

    pooled = ask.covariances(
        "covariance", offset, _CLIP * ask.radius("radius", offset, reach), everyone
    )
    variances, axes, _ = estimators.principal_axes(pooled, network.prior.size)
    return torch.cat([mean[None], (axes[:, : len(variances)] * variances.sqrt() / _CLIP).T])


class Network(Autoencoder):
    basis: Tensor

    def __init__(self, schema: Schema, method: P3GM) -> None:
        super().__init__(schema, method.grid)
        self.method, self.classes, features = method, schema.n_classes, self.coarsen.features
        size = min(method.code_size, features)
        self.register_buffer("basis", torch.zeros(1 + size, features))
        self.prior = Prior(self.classes, method.components, size)
        self.logs = nn.Linear(size, size)
        self.decoder = perceptron([size + self.classes, method.hidden, features], nn.ReLU)
        nn.init.zeros_(self.logs.weight)

    def code(self, rows: Tensor) -> Tensor:
        return (rows - self.basis[0]) @ self.basis[1:].T / self.basis[1:].square().sum(1)

    def decoded(self, codes: Tensor, labels: Tensor) -> Tensor:
        return self.decoder(torch.cat([codes, LABEL_WEIGHT * one_hot(labels, self.classes)], -1))

    def drawn(self, labels: Tensor) -> Tensor:
        return self.decoded(self.prior.draw(labels, self.method.spread), labels)

    def coded(self, rows: Tensor, labels: Tensor, normals: Tensor) -> tuple[Tensor, Tensor]:
        codes = self.code(rows)
        variances = (self.logs(codes) - 3).clamp(*LOG_VARIANCES).exp()
        logits = self.decoded(codes + variances.sqrt() * normals[..., : self.prior.size], labels)
        return logits, self.method.beta * self.prior.divergence(codes, variances, labels)
