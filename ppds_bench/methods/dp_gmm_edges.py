"""DP-GMM on edge features, and a search for images that have the sampled ones.

A Gaussian on pixels averages edges away, as an edge that moves changes sign. Its energy does not.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.settings import Count, NonNegative, Positive
from ppds_bench.methods.base import Batches, Fit, State
from ppds_bench.methods.numerics.edge_space import EdgeSpace
from ppds_bench.methods.numerics.mixture import Mixture, Share, Sizes, by_class, patterns
from ppds_bench.methods.numerics.moments import Moments
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_BATCH = 100


@dataclass(frozen=True)
class DPGMMEdges(Mixture):
    pixel_cell: Literal[2, 4]
    normalised: bool
    edge_weight: Positive
    flattening: Share
    steps: Count
    rate: Positive
    hold: NonNegative
    smoothing: NonNegative
    grain: NonNegative

    def _space(self, schema: Schema) -> EdgeSpace:
        return EdgeSpace(schema.shape, self.pixel_cell, self.normalised)

    def sizes(self, schema: Schema, epsilon: float) -> Sizes:
        return super().sizes(replace(schema, shape=(sum(self._space(schema).sizes),)), epsilon)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        shared = [r for r in super().plan(schema, epsilon).releases if r.name != "tones"]
        return Plan((*shared, Release("spectrum", "sum", 2, share=0.015)))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, space = data.schema, self._space(data.schema)
        basis, reach = space.basis, 0.25 * math.sqrt(sum(space.sizes))
        middle = space.features(torch.full(schema.shape, 0.4))
        middle[-space.sizes[-1] :] = 0.38
        with data.transformed(lambda x: (space.features(x) - middle) @ basis):
            state = self._of_coordinates(data, space, reach)
        return state | {"origin": middle + state["origin"]}

    def _of_coordinates(self, data: PrivateData, space: EdgeSpace, reach: float) -> State:
        schema, ask, basis = data.schema, Moments(data, exposed=False), space.basis
        sizes, everyone = (
            self.sizes(schema, data.budget.epsilon),
            torch.tensor([float(schema.size)]),
        )
        census = ask.census("class_census", by_class, schema.n_classes)
        centre = ask.means("centre", lambda x, y: (x, 0 * y), reach, everyone).values[0]

        # Each coordinate's mean deviation gives its scale and its rank.
        def deviation(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            return (x - centre).abs(), 0 * y

        radius = ask.radius("spectrum", deviation, reach)
        noisy = ask.means("spectrum", deviation, 1.2 * radius, everyone)
        deviations = noisy.values[0].clamp(min=float(noisy.deviations[0]) + 1e-6)
        pixels, energies = deviations.split([sum(space.sizes[:-1]), space.sizes[-1]])
        flat = [part ** (1 - self.flattening) for part in (pixels, energies)]
        strengths = torch.cat(
            [flat[0] / flat[0].norm(), self.edge_weight * flat[1] / flat[1].norm()]
        )
        order = strengths.argsort(descending=True, stable=True)
        gains, kept = strengths / deviations, order[: sizes.basis]
        inner, reach = torch.eye(sizes.basis), 3 * float(strengths.norm())
        with data.transformed(lambda x: ((x - centre) * gains)[kept]):
            state = self.mixture(ask, schema, sizes, inner, torch.zeros(sizes.basis), reach, census)
        del state["exposures"]
        rest = order[sizes.basis :]
        return state | {
            "origin": basis @ centre,
            "features": basis[:, kept] / gains[kept],
            "rest": basis[:, rest] * (1.25 * self.texture * deviations[rest]),
        }

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        space, search = (
            self._space(schema),
            (self.steps, self.rate, self.hold, self.smoothing, self.grain),
        )
        for batch in labels.split(_BATCH):
            rest = torch.randn(len(batch), state["rest"].shape[1]) @ state["rest"].T
            features = state["origin"] + patterns(state, batch)[0] @ state["features"].T + rest
            yield space.images(features, *search), batch
