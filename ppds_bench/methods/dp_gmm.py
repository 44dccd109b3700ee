"""DP-GMM: a mixture of low-rank Gaussians for each class, fitted from a few noised sums.

Every clipping norm comes from an earlier noised release, and every size from public quantities.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.settings import Count, NonNegative, Positive
from ppds_bench.methods import estimators
from ppds_bench.methods.base import Batches, Fit, Method, State
from ppds_bench.methods.training import SAMPLE_BATCH
from ppds_bench.privacy.accounting import gaussian_mu
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

Vector = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""A record → its vector and its group."""

TONES = 17
CLUSTER_RANK = 20
PLANNING_DELTA = 1e-5
"""Sizes follow ε at this δ, so that a plan is a function of ε and the schema alone."""


@dataclass(frozen=True)
class Sizes:
    basis: int
    rank: int
    components: int


@dataclass(frozen=True)
class DPGMM(Method):
    cpu_only: ClassVar[bool] = True

    basis: Count | None
    rank: Count | None
    components: Count | None
    rounds: Count
    whitening: NonNegative
    spread: Positive
    texture: NonNegative
    sharpen: NonNegative
    tails: float = 0.0
    keep: float = 0.0
    tight: float = 0.85
    s_cov: float = 0.4
    s_pca: float = 0.2
    s_mean: float = 0.15
    s_km: float = 0.15

    def sizes(self, schema: Schema, epsilon: float) -> Sizes:
        """What the budget can resolve grows with μ times the size of a class."""
        class_size = schema.size / schema.n_classes
        signal = class_size * min(gaussian_mu(epsilon, PLANNING_DELTA), 8.0)
        basis = min(self.basis or min(math.ceil(8 * signal**0.5), 1024), schema.features)
        rank = min(self.rank or min(math.ceil(1.2 * signal**0.5), 160), basis)
        components = self.components or round(min((signal / 400) ** 0.8, class_size / 100, 64))
        return Sizes(basis, rank, max(components, 1))

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        several = self.sizes(schema, epsilon).components > 1
        shares = {
            "class_sizes": (1, 0.005),
            "centre": (1, 0.01),
            "radii": (3, 0.01),
            "tones": (1, 0.005),
            "class_means": (1, 0.04 if several else self.s_mean),
            "pooled_covariance": (1, self.s_pca),
            "covariances": (1, self.s_cov),
        }
        if several:
            shares |= {
                "clusters": (self.rounds, self.s_km),
                "component_sizes": (1, 0.02),
                "component_means": (1, self.s_mean),
            }
        return Plan(tuple(Release(k, "sum", n, share=share) for k, (n, share) in shares.items()))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        sizes = self.sizes(schema, data.budget.epsilon)
        ask = _Questions(data)
        basis = estimators.cosine_basis(schema.shape, sizes.basis)

        # Class means, as offsets from the overall centre.
        class_sizes = ask.sizes("class_sizes", lambda x, y: y, classes)
        everyone = torch.tensor([float(schema.size)])
        reach = math.sqrt(schema.features)
        centre = ask.means("centre", lambda x, y: (x.flatten() - 0.5, 0 * y), reach / 2, everyone)
        centre = 0.5 + centre.shrunk(basis)[0]

        def from_centre(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            return x.flatten() - centre, y

        radius = ask.radius(from_centre, reach)
        class_offsets = ask.means("class_means", from_centre, 1.1 * radius, class_sizes)
        class_means = centre + class_offsets.shrunk(basis)

        # Principal axes of the variation within classes.
        def from_class(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            return x.flatten() - _row(class_means, y), y

        radius = ask.radius(from_class, 2 * radius)
        pooled = ask.covariances(
            "pooled_covariance",
            lambda x, y: (from_class(x, y)[0] @ basis, 0 * y),
            self.tight * radius,
            everyone,
        )
        variances, axes, rest = estimators.principal_axes(pooled, sizes.rank)
        variances, rest = variances / self.tight**2, rest / self.tight**2
        axes = basis @ axes
        top = axes[:, : sizes.rank]

        # Components within each class, by k-means on the leading axes.
        means, weights = centre + class_offsets.shrunk(axes), class_sizes
        component: Callable[[Tensor, Tensor], Tensor] = lambda x, y: y  # noqa: E731
        if sizes.components > 1:
            lead = min(CLUSTER_RANK, sizes.rank)
            clusters = _Clusters(class_means, axes[:, :lead], variances[:lead], sizes.components)
            clusters.limit(class_sizes * classes / schema.size)
            for _ in range(self.rounds):
                clusters.improve(ask)
            component, anchors = clusters.component, clusters.anchors()

            def from_anchor(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
                group = component(x, y)
                return x.flatten() - _row(anchors, group), group

            weights = ask.sizes("component_sizes", component, len(anchors))
            offsets = ask.means("component_means", from_anchor, 0.9 * radius, weights)
            parents = means.repeat_interleave(sizes.components, dim=0)
            means = parents + offsets.shifted(anchors - parents).shrunk(axes)

        # Covariances, partly whitened so that the noise on each axis follows its variance.
        scales = variances**self.whitening
        whitening = top / scales

        def whitened(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            group = component(x, y)
            return (x.flatten() - _row(means, group)) @ whitening, group

        radius = ask.radius(whitened, 2 * float((variances / scales**2).sum().sqrt()))
        noisy = ask.covariances("covariances", whitened, self.tight * radius, weights)
        factors = estimators.covariance_factors(noisy, classes, self.keep)

        state = {
            "weights": weights.view(classes, -1),
            "means": means,
            "factors": factors * scales * self.spread / self.tight,
            "tails": torch.tensor(self.tails),
            "axes": top.contiguous(),
            "texture": basis * (self.texture * rest.sqrt()),
        }
        if sizes.components > 1:
            state["weights"] = state["weights"] * clusters.active
        draws = _draw(state, torch.multinomial(class_sizes, 1000, replacement=True))
        state["curve"] = estimators.tone_curve(draws, ask.tones(), self.sharpen)
        return state

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for batch in labels.split(SAMPLE_BATCH):
            images = estimators.apply_curve(state["curve"], _draw(state, batch))
            yield images.unflatten(1, schema.shape), batch


def _draw(state: State, labels: Tensor) -> Tensor:
    weights, factors, texture = state["weights"], state["factors"], state["texture"]
    group = labels * weights.shape[1] + torch.multinomial(weights[labels], 1)[:, 0]
    coordinates = torch.randn(len(labels), 1, factors.shape[1]) @ factors.index_select(0, group)
    coordinates *= (state["tails"] * torch.randn(len(labels), 1, 1)).exp()
    detail = torch.randn(len(labels), texture.shape[1]) @ texture.T
    return state["means"][group] + coordinates[:, 0] @ state["axes"].T + detail


def _row(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]` for one record's index, in a form that `torch.vmap` accepts."""
    return torch.nn.functional.embedding(index, table)


class _Questions:
    """The noised sums of a fit, turned into estimates that know their own noise."""

    def __init__(self, data: PrivateData) -> None:
        self.data = data
        self._multipliers = data.budget.multipliers

    def sizes(self, name: str, group: Callable[[Tensor, Tensor], Tensor], groups: int) -> Tensor:
        counts = self.data.noised_sum(
            name, lambda x, y: (x.new_ones(1), group(x, y)), clip=1.0, groups=groups
        )
        return counts[:, 0].clamp(min=max(self._multipliers[name], 1.0))

    def radius(self, vector: Vector, bound: float) -> float:
        """The mean length of the records' vectors, each counted as at most `bound`."""
        total = self.data.noised_sum(
            "radii", lambda x, y: (vector(x, y)[0].norm()[None], 0 * y), clip=bound, groups=1
        )
        size = self.data.schema.size
        floor = bound * max(2 * self._multipliers["radii"] / size, 1e-3)
        return min(max(float(total) / size, floor), bound)

    def means(self, name: str, vector: Vector, clip: float, sizes: Tensor) -> estimators.Noisy:
        sums = self.data.noised_sum(name, vector, clip=clip, groups=len(sizes))
        return estimators.Noisy(
            sums / sizes[:, None], self._multipliers[name] * clip / sizes, sizes
        )

    def covariances(
        self, name: str, vector: Vector, clip: float, sizes: Tensor
    ) -> estimators.Noisy:
        sums = self.data.noised_sum(name, vector, clip=clip, groups=len(sizes), outer=True)
        deviations = self._multipliers[name] * clip**2 / math.sqrt(2) / sizes
        return estimators.Noisy((sums + sums.mT) / (2 * sizes[:, None, None]), deviations, sizes)

    def tones(self) -> Tensor:
        """The share of all pixels that lies nearest to each of `TONES` even levels."""

        def histogram(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            levels = (x.flatten() * (TONES - 1) + 0.5).long().clamp(0, TONES - 1)
            counts = x.new_zeros(TONES).scatter_add(0, levels, torch.ones_like(x.flatten()))
            return counts / len(levels), 0 * y

        shares = self.data.noised_sum("tones", histogram, clip=1.0, groups=1)[0].clamp(min=1e-3)
        return shares / shares.sum()


class _Clusters:
    """Private k-means within each class, on the leading principal axes."""

    def __init__(self, class_means: Tensor, axes: Tensor, variances: Tensor, count: int) -> None:
        self.class_means, self.axes, self.count = class_means, axes.contiguous(), count
        self.origins = class_means @ axes
        self.deviations = variances.sqrt()
        self.centres = 0.1 * self.deviations * torch.randn(len(class_means) * count, len(variances))
        self.active = torch.ones(len(class_means), count, dtype=torch.bool)

    def limit(self, relative_sizes: Tensor) -> None:
        """A small class keeps proportionally few components."""
        self.active = torch.arange(self.count) < (self.count * relative_sizes).clamp(min=1)[:, None]

    def _locate(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        point = x.flatten() @ self.axes - _row(self.origins, y)
        centres = _row(self.centres.view(len(self.active), -1), y).view(self.count, -1)
        distances = (centres - point).square().sum(1) + _row(1e30 * ~self.active, y)
        return point, y * self.count + distances.argmin()

    def component(self, x: Tensor, y: Tensor) -> Tensor:
        return self._locate(x, y)[1]

    def improve(self, ask: _Questions) -> None:
        """One round. A constant beside each offset carries the count in the same release."""
        reach = 0.8 * float(self.deviations.norm())
        constant = 0.4 * reach

        def offset(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            point, group = self._locate(x, y)
            step = point - _row(self.centres, group)
            step = step * (reach / step.norm()).clamp(max=1)
            return torch.cat([step, step.new_full((1,), constant)]), group

        clip = math.hypot(reach, constant)
        sums = ask.data.noised_sum("clusters", offset, clip=clip, groups=len(self.centres))
        noise = ask.data.budget.multipliers["clusters"] * clip / constant
        self.centres += sums[:, :-1] / (sums[:, -1:] / constant).clamp(min=max(3 * noise, 1.0))

    def anchors(self) -> Tensor:
        """The centres as images."""
        return self.class_means.repeat_interleave(self.count, dim=0) + self.centres @ self.axes.T
