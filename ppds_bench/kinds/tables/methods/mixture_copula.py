"""Turns a mixture's points into rows, in which each column has its own noised shares."""

from collections.abc import Iterator, Mapping

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.tables.methods.bayes_net import BATCH
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.mixture_scores import Mixture

_PREFIX = "mixture."
_GRID, _REACH = 2000, 6.0
"""The points at which a coordinate's distribution is computed, within so many deviations."""


def coordinates(positions: Floats, shares: Floats) -> Floats:
    """Each code's coordinate, with mean 0 and variance 1: half its value, and half its rank.

    Values keep the linear ties between columns. Ranks tame tails, and set frequent values apart.
    """

    def standardised(values: Floats) -> Floats:
        centred = values - shares @ values
        return centred / max(float(np.sqrt(shares @ centred**2)), 1e-3)

    ranks = shares.cumsum() - shares / 2
    return standardised(standardised(positions) + standardised(ranks))


def to_state(mixture: Mixture, shares: Mapping[int, Floats]) -> ArrayState:
    """`shares` has the codes' shares in each of the mixture's columns, in their order."""
    from scipy.special import ndtr

    state = {_PREFIX + name: part for name, part in mixture._asdict().items()}
    deviations = np.linalg.norm(mixture.factors, axis=2)
    for (column, own), means, spread in zip(
        shares.items(), mixture.means.T, deviations.T, strict=True
    ):
        grid = np.linspace((means - _REACH * spread).min(), (means + _REACH * spread).max(), _GRID)
        below = ndtr((grid[:, None] - means) / spread) @ mixture.weights / mixture.weights.sum()
        state[f"borders.{column}"] = np.interp(own.cumsum()[:-1], below, grid)
    return state


def is_in(state: ArrayState) -> bool:
    return f"{_PREFIX}means" in state


def sample(
    state: ArrayState, schema: TableSchema, count: int, random: np.random.Generator
) -> Iterator[Floats]:
    mixture = Mixture(*(state[_PREFIX + name] for name in Mixture._fields))
    columns = [column for column in range(schema.features) if column != schema.target]
    for start in range(0, count, BATCH):
        points, classes = _drawn(mixture, min(BATCH, count - start), random)
        codes = np.empty((len(points), schema.features), np.int64)
        codes[:, schema.target] = classes
        for column, values in zip(columns, points.T, strict=True):
            codes[:, column] = np.searchsorted(state[f"borders.{column}"], values)
        yield schema.decoded(random.permutation(codes), random)


def _drawn(mixture: Mixture, count: int, random: np.random.Generator) -> tuple[Floats, Ints]:
    """Points and their classes. A scrambled Sobol sequence spreads them more evenly than chance."""
    from scipy.special import ndtri
    from scipy.stats import qmc

    ends = mixture.weights.cumsum() / mixture.weights.sum()
    components = np.searchsorted(ends[:-1], (np.arange(count) + random.random()) / count)
    sequence = qmc.Sobol(mixture.means.shape[1], seed=random).random_base2(count.bit_length())
    points = ndtri(sequence[:count].clip(1e-9, 1 - 1e-9))
    for component, (mean, factor) in enumerate(zip(mixture.means, mixture.factors, strict=True)):
        rows = slice(*np.searchsorted(components, [component, component + 1]))
        points[rows] = mean + points[rows] @ factor.T
    return points, mixture.classes[components]
