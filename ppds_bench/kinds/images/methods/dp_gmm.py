"""DP-GMM: a mixture of Gaussians on pixels.

An image is its exposure times its pattern, and the Gaussians model the patterns.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Decoder, Fit, State
from ppds_bench.kinds.images.methods.numerics import estimators
from ppds_bench.kinds.images.methods.numerics.mixture import (
    Mixture,
    Share,
    Sizes,
    by_class,
    log_density,
    patterns,
)
from ppds_bench.kinds.images.methods.numerics.moments import (
    DIMMEST,
    Moments,
    MomentsOfCoordinates,
    brightness_normalised,
    ink_brightness,
)
from ppds_bench.models.training import SAMPLE_BATCH
from ppds_bench.privacy.handle import PrivateData

_FLAT_START = 4
"""Is added to a cosine pattern's place, so that the smoothest few have about the same gain."""


@dataclass(frozen=True)
class DPGMM(Mixture):
    sharpen: Share
    flattening: Share = 0.0

    def sizes(self, schema: Schema, epsilon: float) -> Sizes:
        """Flattening lifts finer patterns above the noise, so twice as many are kept."""
        usual = super().sizes(schema, epsilon)
        if not self.flattening or self.basis:
            return usual
        return replace(usual, basis=min(2 * usual.basis, schema.features))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, ask = data.schema, Moments(data)
        sizes = self.sizes(schema, data.budget.epsilon)
        everyone = torch.tensor([float(schema.size)])
        basis = estimators.cosine_basis(schema.shape, sizes.basis)
        reach = math.sqrt(schema.features)
        census = ask.census("class_census", by_class, schema.n_classes)
        overall = ask.means("centre", lambda x, y: (x - 0.5, 0 * y), 0.6 * reach, everyone)
        centre = 0.5 + overall.shrunk(basis)[0]
        if self.flattening:
            state = self._flattened_mixture(data, sizes, basis, centre, reach, census)
        else:
            state = self.mixture(ask, schema, sizes, basis, centre, reach, census)

        # A tone curve that gives the Gaussians' soft pixels the contrast of the real ones.
        draws = _draw(state, torch.multinomial(census[0], 1000, replacement=True))
        low, high = estimators.tone_span(draws)
        tones = ask.tones("tones", low, high)
        curve = estimators.tone_curve(draws, tones, (low, high), self.sharpen)
        return {**state, "curve": curve}

    def _flattened_mixture(
        self,
        data: PrivateData,
        sizes: Sizes,
        basis: Tensor,
        centre: Tensor,
        reach: float,
        census: tuple[Tensor, Tensor],
    ) -> State:
        """Fit the mixture to cosine coordinates that are scaled up with their frequency.

        Noise is as strong in every coordinate, and an image's fine patterns are weak. Scaling the
        result back therefore weakens the noise just where it would show as grain.
        """
        places = torch.arange(sizes.basis) + _FLAT_START  # A place goes with the frequency squared.
        gains = (places / places[-1]) ** (self.flattening / 2)
        to_coordinates, to_pixels = basis * gains, basis / gains

        def coordinates(x: Tensor) -> Tensor:
            scaled = (brightness_normalised(x) - centre) @ to_coordinates
            return torch.cat([scaled, ink_brightness(x)[None]])

        ask, identity = MomentsOfCoordinates(data), torch.eye(sizes.basis)
        reach *= float(gains[sizes.basis // 8])
        with data.transformed(coordinates):
            state = self.mixture(ask, data.schema, sizes, identity, 0 * gains, reach, census)
        axes, stretch = torch.linalg.qr(to_pixels @ state["axes"])
        return state | {
            "means": centre + state["means"] @ to_pixels.T,
            "factors": state["factors"] @ stretch.T,
            "axes": axes.contiguous(),
            "texture": to_pixels @ state["texture"],
        }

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
