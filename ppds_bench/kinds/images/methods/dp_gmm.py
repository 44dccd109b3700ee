"""DP-GMM: a mixture of Gaussians on pixels.

An image is its exposure times its pattern, and the Gaussians model the patterns.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Decoder, Fit, State
from ppds_bench.kinds.images.methods.numerics import estimators
from ppds_bench.kinds.images.methods.numerics.mixture import (
    Mixture,
    Share,
    by_class,
    log_density,
    patterns,
)
from ppds_bench.kinds.images.methods.numerics.moments import DIMMEST, Moments, brightness_normalised
from ppds_bench.models.training import SAMPLE_BATCH
from ppds_bench.privacy.handle import PrivateData


@dataclass(frozen=True)
class DPGMM(Mixture):
    sharpen: Share

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, ask = data.schema, Moments(data)
        sizes = self.sizes(schema, data.budget.epsilon)
        everyone = torch.tensor([float(schema.size)])
        basis = estimators.cosine_basis(schema.shape, sizes.basis)
        reach = math.sqrt(schema.features)
        census = ask.census("class_census", by_class, schema.n_classes)
        overall = ask.means("centre", lambda x, y: (x - 0.5, 0 * y), 0.6 * reach, everyone)
        centre = 0.5 + overall.shrunk(basis)[0]
        state = self.mixture(ask, schema, sizes, basis, centre, reach, census)

        # A tone curve that gives the Gaussians' soft pixels the contrast of the real ones.
        draws = _draw(state, torch.multinomial(census[0], 1000, replacement=True))
        low, high = estimators.tone_span(draws)
        tones = ask.tones("tones", low, high)
        curve = estimators.tone_curve(draws, tones, (low, high), self.sharpen)
        return {**state, "curve": curve}

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for batch in labels.split(SAMPLE_BATCH):
            images = estimators.apply_curve(state["curve"], _draw(state, batch))
            yield images.unflatten(1, schema.shape), batch

    def decoder(self, state: State, schema: Schema) -> Decoder:
        return lambda labels: _draw(state, labels).clamp(0, 1).unflatten(1, schema.shape)

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        return log_density(state, torch.vmap(brightness_normalised)(x), y)


def _draw(state: State, labels: Tensor) -> Tensor:
    drawn, group = patterns(state, labels)
    means, deviations = state["exposures"][group].T
    return drawn * torch.normal(means, deviations).clamp(DIMMEST, 1)[:, None]
