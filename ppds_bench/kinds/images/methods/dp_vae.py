"""DP-VAE: a variational autoencoder by DP-SGD, conditioned on the class and maybe a cluster."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Fit, State
from ppds_bench.kinds.images.methods.autoencoders import (
    LABEL_WEIGHT,
    LOG_VARIANCES,
    Autoencoder,
    Variational,
)
from ppds_bench.kinds.images.methods.networks.shared import one_hot, perceptron
from ppds_bench.kinds.images.methods.numerics.estimators import cosine_basis
from ppds_bench.kinds.images.methods.numerics.prior import Prior
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release
from ppds_bench.privacy.schedules import with_sums

_CLUSTERS_SHARE, _WAVES = 0.1, 24
_USUAL_PIXEL, _USUAL_DEVIATION = 0.3, 0.25


@dataclass(frozen=True)
class DPVAE(Variational):
    def plan(self, schema: Schema, epsilon: float) -> Plan:
        if self.components == 1:
            return Plan((self.gradients(schema),))
        clusters = Release("clusters", "sum", self.rounds)
        return with_sums(self.gradients(schema), [clusters], _CLUSTERS_SHARE)

    def network(self, schema: Schema) -> "Network":
        return Network(schema, self)

    def fit(self, data: PrivateData, run: Fit) -> State:
        network = self.network(data.schema).to(run.device)

        def clusters() -> Tensor:
            return network.clusters.improved(
                data, "clusters", lambda x: network.outline(network.pixels(x)), self.rounds
            )

        if self.components > 1:
            network.clusters.values = run.once("clusters", clusters)
        return self.trained(network, data, run)


class Network(Autoencoder):
    waves: Tensor

    def __init__(self, schema: Schema, method: DPVAE) -> None:
        super().__init__(schema, method.grid)
        self.method, self.groups = method, schema.n_classes * method.components
        features, size = self.coarsen.features, method.code_size
        waves = cosine_basis(self.coarsen.shape, _WAVES)
        self.register_buffer(
            "waves", waves / (_USUAL_DEVIATION * math.sqrt(features / waves.shape[1]))
        )
        self.clusters = Prior(schema.n_classes, method.components, waves.shape[1])
        self.encoder = perceptron(
            [features + self.groups, max(method.hidden // 2, 1), 2 * size], nn.ReLU
        )
        self.decoder = perceptron([size + self.groups, method.hidden, features], nn.ReLU)

    def outline(self, rows: Tensor) -> Tensor:
        return (rows - _USUAL_PIXEL) @ self.waves

    def _beside(self, values: Tensor, labels: Tensor, clusters: Tensor | int) -> Tensor:
        group = one_hot(labels * self.method.components + clusters, self.groups)
        return torch.cat([values, LABEL_WEIGHT * group], -1)

    def drawn(self, labels: Tensor) -> Tensor:
        code = self.method.spread * torch.randn(
            len(labels), self.method.code_size, device=labels.device
        )
        clusters = self.clusters.components(labels) if self.method.components > 1 else 0
        return self.decoder(self._beside(code, labels, clusters))

    def coded(self, rows: Tensor, labels: Tensor, normals: Tensor) -> tuple[Tensor, Tensor]:
        several = self.method.components > 1
        clusters = self.clusters.fits(self.outline(rows), labels).argmax(-1) if several else 0
        means, logs = self.encoder(self._beside(rows, labels, clusters)).chunk(2, -1)
        logs = (logs - 2).clamp(*LOG_VARIANCES)
        logits = self.decoder(self._beside(means + (logs / 2).exp() * normals, labels, clusters))
        return logits, self.method.beta / 2 * (means.square() + logs.exp() - logs - 1).sum(-1)
