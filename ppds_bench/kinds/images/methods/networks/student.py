"""The student of `private_teacher`: a classifier that can also draw images of each class."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.kinds.images.methods.networks.small import coarse_shape
from ppds_bench.kinds.images.methods.numerics.estimators import cosine_basis

SHARPNESS = 20.0
"""Of the soft maximum over cosine similarities, in the teachers and in the student."""
_ASCENT_STEPS = 3
_WHITE_SHARE = 0.08
"""Of a sample's pixels, which are at full brightness."""


class Student(nn.Module):
    """Scores a class by the soft maximum of an image's products with that class's prototypes.

    It takes an image as a *query*: a unit vector of weights for the smoothest cosine patterns.
    """

    basis: Tensor

    def __init__(
        self, schema: Schema, grid: int, waves: int, prototypes: int, spread: float
    ) -> None:
        super().__init__()
        self.shape, self.coarse, self.spread = schema.shape, coarse_shape(schema, grid), spread
        self.register_buffer("basis", cosine_basis(self.coarse, waves), persistent=False)
        self.waves = self.basis.shape[1]
        self.prototypes = nn.Parameter(0.01 * torch.randn(schema.n_classes, prototypes, self.waves))

    def scores(self, queries: Tensor) -> Tensor:
        """A row for each query, with a column for each class."""
        products = torch.einsum("qw,cpw->qcp", queries, self.prototypes)
        return ((SHARPNESS * products).logsumexp(2) - math.log(products.shape[2])) / SHARPNESS

    def random_queries(self, count: int) -> Tensor:
        return F.normalize(torch.randn(count, self.waves, device=self.basis.device), dim=1)

    def queries_of(self, labels: Tensor) -> Tensor:
        """Random queries, each moved up the gradient of its label's score."""
        queries = start = self.random_queries(len(labels))
        prototypes = self.prototypes[labels]
        for _ in range(_ASCENT_STEPS):
            shares = (SHARPNESS * prototypes @ queries[..., None]).softmax(1)
            gradient = F.normalize((shares * prototypes).sum(1), dim=1)
            queries = F.normalize(gradient + self.spread * start, dim=1)
        return queries

    def pixels(self, queries: Tensor) -> Tensor:
        """The queries as flat coarse images of length 1."""
        return queries @ self.basis.T

    def forward(self, labels: Tensor) -> Tensor:
        """An image for each label. A query has no brightness, so all get the same."""
        coarse = self.pixels(self.queries_of(labels))
        brightest = coarse.topk(math.ceil(_WHITE_SHARE * coarse.shape[1])).values[:, -1:]
        coarse = (coarse / brightest.clamp(min=1e-3)).unflatten(1, self.coarse)
        return F.interpolate(coarse, self.shape[1:], mode="bicubic").clamp(0, 1)
