"""A mixture of low-rank Gaussians for each class, fitted from a few noised sums.

Every clipping norm comes from earlier releases, and every size from public quantities.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import torch
from pydantic import Field
from torch import Tensor
from torch.distributions import MultivariateNormal

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Method, State
from ppds_bench.core.settings import Count, NonNegative, Positive
from ppds_bench.kinds.images.methods.numerics import estimators
from ppds_bench.kinds.images.methods.numerics.clusters import Clusters
from ppds_bench.kinds.images.methods.numerics.moments import Group, Moments, row
from ppds_bench.privacy.accounting import gaussian_mu
from ppds_bench.privacy.plan import Plan, Release

Share = Annotated[float, Field(ge=0, le=1)]

CLUSTER_RANK = 20
_LEAST_VARIANCE = 1e-4
PLANNING_DELTA = 1e-5
"""Sizes follow ε at this δ, so that a plan is a function of ε and the schema alone."""


@dataclass(frozen=True)
class Sizes:
    basis: int
    rank: int
    components: int


@dataclass(frozen=True)
class Mixture(Method):
    """What DP-GMM and its variant on edges share."""

    cpu_only: ClassVar[bool] = True

    basis: Count | None
    rank: Count | None
    components: Count | None
    rounds: Count
    clip: Positive
    whitening: Share
    least_kept: Share
    spread: Positive
    texture: NonNegative

    def sizes(self, schema: Schema, epsilon: float) -> Sizes:
        """The sizes of basis, rank and components, which grow with μ times the size of a class."""
        class_size, signal = schema.size / schema.n_classes, signal_of(schema, epsilon)
        basis = min(self.basis or min(math.ceil(13 * signal**0.39), 1024), schema.features)
        rank = min(self.rank or min(math.ceil(15 * signal**0.19), 160), basis)
        components = self.components or round(min((signal / 280) ** 0.9, class_size / 100, 64))
        return Sizes(basis, rank, max(components, 1))

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        several = self.sizes(schema, epsilon).components > 1
        releases = [
            Release("class_census", "sum", share=0.01 if several else 0.03),
            Release("centre", "sum", share=0.01),
            Release("radii", "sum", 3, share=0.01),
            Release("class_means", "sum", share=0.04 if several else 0.15),
            Release("pooled_covariance", "sum", share=0.11 if several else 0.25),
            Release("covariances", "sum", share=0.42 if several else 0.545),
            Release("tones", "sum", share=0.005),
        ]
        if several:
            releases += [
                Release("clusters", "sum", self.rounds, share=0.165),
                Release("component_census", "sum", share=0.04),
                Release("component_means", "sum", share=0.19),
            ]
        return Plan(tuple(releases))

    def mixture(
        self,
        ask: Moments,
        schema: Schema,
        sizes: Sizes,
        basis: Tensor,
        centre: Tensor,
        reach: float,
        census: tuple[Tensor, Tensor],
    ) -> State:
        """Fit the mixture from noised sums.

        `basis` has orthonormal columns, the strongest first. `census` is of the classes.
        """
        classes, everyone = schema.n_classes, torch.tensor([float(schema.size)])
        class_sizes, exposures = census

        # Class means, as offsets from the overall centre.
        def from_centre(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            return x - centre, y

        radius = ask.radius("radii", from_centre, reach)
        class_offsets = ask.means("class_means", from_centre, 1.1 * radius, class_sizes)
        class_means = centre + class_offsets.shrunk(basis)

        # Principal axes of the variation within classes.
        def from_class(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            return x - row(class_means, y), 0 * y

        radius = ask.radius("radii", from_class, 2 * radius)
        pooled = ask.covariances(
            "pooled_covariance",
            lambda x, y: (from_class(x, y)[0] @ basis, 0 * y),
            self.clip * radius,
            everyone,
        )
        variances, axes, rest = estimators.principal_axes(pooled, sizes.rank)
        variances, rest, axes = variances / self.clip**2, rest / self.clip**2, basis @ axes
        top = axes[:, : sizes.rank].contiguous()

        # Components within each class. A small class keeps proportionally few of them.
        means, counts = centre + class_offsets.shrunk(axes), class_sizes
        allowed = (sizes.components * class_sizes * classes / schema.size).clamp(min=1)
        active = torch.arange(sizes.components) < allowed[:, None]
        component: Group = by_class
        if sizes.components > 1:
            clusters = Clusters(
                class_means, top[:, :CLUSTER_RANK], variances[:CLUSTER_RANK], active
            )
            for _ in range(self.rounds):
                clusters.improve(ask, "clusters")
            component, anchors = clusters.component, clusters.anchors()

            def from_anchor(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
                group = component(x, y)
                return x - row(anchors, group), group

            counts, exposures = ask.census("component_census", component, len(anchors))
            offsets = ask.means("component_means", from_anchor, 0.9 * radius, counts)
            parents = means.repeat_interleave(sizes.components, dim=0)
            means = parents + offsets.shifted(anchors - parents).shrunk(axes)

        # Covariances, partly whitened so that the noise on each axis follows its variance.
        scales = variances**self.whitening
        whitening = top / scales

        def whitened(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            group = component(x, y)
            return (x - row(means, group)) @ whitening, group

        radius = ask.radius("radii", whitened, 2 * float((variances / scales**2).sum().sqrt()))
        noisy = ask.covariances("covariances", whitened, self.clip * radius, counts)
        factors = estimators.covariance_factors(noisy, classes, self.least_kept)
        return {
            "weights": counts.view(classes, -1) * active,
            "exposures": exposures,
            "means": means,
            "factors": factors * scales * self.spread / self.clip,
            "axes": top,
            "texture": basis * (self.texture * rest.sqrt()),
        }


def signal_of(schema: Schema, epsilon: float) -> float:
    return schema.size / schema.n_classes * min(gaussian_mu(epsilon, PLANNING_DELTA), 8.0)


def by_class(x: Tensor, y: Tensor) -> Tensor:
    return y


def patterns(state: State, labels: Tensor) -> tuple[Tensor, Tensor]:
    """A draw for each label, and its component."""
    weights, factors, texture = state["weights"], state["factors"], state["texture"]
    group = labels * weights.shape[1] + torch.multinomial(weights[labels], 1)[:, 0]
    coordinates = torch.randn(len(labels), 1, factors.shape[1]) @ factors.index_select(0, group)
    detail = torch.randn(len(labels), texture.shape[1]) @ texture.T
    return state["means"][group] + coordinates[:, 0] @ state["axes"].T + detail, group


def log_density(state: State, points: Tensor, labels: Tensor) -> Tensor:
    """The mixture's log density, with its texture spread evenly over all directions."""
    weights, axes = state["weights"], state["axes"].double()
    size, rank = axes.shape
    even = max(float(state["texture"].square().sum()) / size, _LEAST_VARIANCE)
    densities = torch.empty(len(points), dtype=torch.float64)
    for label in labels.unique().tolist():
        of_class, parts = points[labels == label].double(), []
        for component in weights[label].nonzero()[:, 0].tolist():
            group = label * weights.shape[1] + component
            factor, offsets = state["factors"][group].double(), of_class - state["means"][group]
            along = offsets @ axes
            gaussian = MultivariateNormal(0 * axes[0], factor.T @ factor + even * torch.eye(rank))
            across = (offsets.square().sum(1) - along.square().sum(1)) / even
            across += (size - rank) * math.log(2 * math.pi * even)
            share = weights[label, component] / weights[label].sum()
            parts.append(share.log() + gaussian.log_prob(along) - across / 2)
        densities[labels == label] = torch.stack(parts).logsumexp(0)
    return densities
