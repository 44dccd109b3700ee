"""DP-GMM on edge features, and a search for images that have the sampled ones.

A Gaussian on pixels averages edges away, as an edge that moves changes sign. Its energy does not.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Fit, State
from ppds_bench.core.settings import Count, NonNegative, Positive
from ppds_bench.kinds.images.methods.numerics import estimators
from ppds_bench.kinds.images.methods.numerics.edge_space import EdgeSpace
from ppds_bench.kinds.images.methods.numerics.mixture import (
    Mixture,
    Share,
    Sizes,
    by_class,
    log_density,
    patterns,
    signal_of,
)
from ppds_bench.kinds.images.methods.numerics.moments import Moments
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_BATCH, _TONE_DRAWS = 100, 500
_USUAL_PIXEL, _USUAL_ENERGY, _USUAL_OFFSET = 0.4, 0.38, 0.25
"""Public guesses. They bound the first two sums, and noised sums bound all later ones."""
_NORMAL = math.sqrt(math.pi / 2)
"""A normal's deviation over its mean absolute deviation."""


@dataclass(frozen=True)
class DPGMMEdges(Mixture):
    edge_weight: Positive | None
    flattening: Share
    steps: Count
    smoothing: NonNegative
    sharpen: Share

    def _space(self, schema: Schema) -> EdgeSpace:
        return EdgeSpace(schema.shape)

    def sizes(self, schema: Schema, epsilon: float) -> Sizes:
        """The mixture's sizes in the space of edge features.

        Photographs vary along many more axes than shapes on a ground, and hardly cluster.
        """
        space, signal = self._space(schema), signal_of(schema, epsilon)
        flat = replace(schema, shape=(sum(space.sizes),))
        usual = super().sizes(flat, epsilon)
        basis = min(self.basis or math.ceil(54 * signal**0.28), flat.features, 1024)
        rank = min(2 * signal**0.545, 300) if space.colour else min(8 * signal**0.31, 200)
        components = max(round(usual.components / (12 if space.colour else 2)), 1)
        return Sizes(basis, min(self.rank or math.ceil(rank), basis), self.components or components)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan(
            (*super().plan(schema, epsilon).releases, Release("spectrum", "sum", 2, share=0.015))
        )

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, space = data.schema, self._space(data.schema)
        middle = space.features(torch.full(schema.shape, _USUAL_PIXEL))
        middle[-space.sizes[-1] :] = _USUAL_ENERGY
        with data.transformed(lambda x: (space.features(x) - middle) @ space.basis):
            state = self._of_coordinates(data, space)
        state["origin"] += middle

        labels = torch.multinomial(state["weights"].sum(1), _TONE_DRAWS, replacement=True)
        draws = self._searched(state, space, labels)
        low, high = estimators.tone_span(draws)
        tones = Moments(data).tones("tones", low, high)
        return state | {"curve": estimators.tone_curve(draws, tones, (low, high), self.sharpen)}

    def _of_coordinates(self, data: PrivateData, space: EdgeSpace) -> State:
        schema, ask, basis = data.schema, Moments(data, exposed=False), space.basis
        sizes = self.sizes(schema, data.budget.epsilon)
        everyone = torch.tensor([float(schema.size)])
        reach = _USUAL_OFFSET * math.sqrt(len(basis)) * (1 if space.colour else 1.4)
        census = ask.census("class_census", by_class, schema.n_classes)
        centre = ask.means("centre", lambda x, y: (x, 0 * y), reach, everyone).values[0]

        # Each coordinate's mean deviation gives its scale and its rank.
        def deviation(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            return (x - centre).abs(), 0 * y

        noisy = ask.means(
            "spectrum", deviation, 1.2 * ask.radius("spectrum", deviation, reach), everyone
        )
        deviations = noisy.values[0].clamp(min=float(noisy.deviations[0]) + 1e-6)
        pixels, energies = (deviations ** (1 - self.flattening)).split(
            [sum(space.sizes[:-1]), space.sizes[-1]]
        )
        weight = self.edge_weight or (1.2 if space.colour or space.curved else 0.7)
        strengths = torch.cat([pixels / pixels.norm(), weight * energies / energies.norm()])
        kept, rest = strengths.argsort(descending=True, stable=True).tensor_split([sizes.basis])
        gains, inner = strengths / deviations, torch.eye(sizes.basis)

        with data.transformed(lambda x: ((x - centre) * gains)[kept]):
            state = self.mixture(
                ask, schema, sizes, inner, 0 * inner[0], 3 * float(strengths.norm()), census
            )
        del state["exposures"]
        return state | {
            "origin": basis @ centre,
            "features": basis[:, kept] / gains[kept],
            "rest": basis[:, rest] * (_NORMAL * self.texture * deviations[rest]),
        }

    def _searched(self, state: State, space: EdgeSpace, labels: Tensor) -> Tensor:
        rest = torch.randn(len(labels), state["rest"].shape[1]) @ state["rest"].T
        features = state["origin"] + patterns(state, labels)[0] @ state["features"].T + rest
        return space.images(features, self.steps, self.smoothing)

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        offsets = torch.vmap(self._space(schema).features)(x) - state["origin"]
        return log_density(
            state, offsets @ state["features"] / state["features"].square().sum(0), y
        )

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        space = self._space(schema)
        for batch in labels.split(_BATCH):
            yield estimators.apply_curve(state["curve"], self._searched(state, space, batch)), batch
