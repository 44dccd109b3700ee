"""DP-Genomes: noised k-means finds groups of similar ancestry, and every round informs the rest.

docs/methods/dp_genomes.md describes it, and has the privacy argument.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field
from torch import Tensor

from ppds_bench.core import Schema, devices
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.method import Batches, Fit, Method, State
from ppds_bench.core.settings import Whole
from ppds_bench.kinds.genomes import sites
from ppds_bench.kinds.genomes.methods import denoising, model
from ppds_bench.kinds.genomes.methods.queries import PLAN, Groups, Queries
from ppds_bench.kinds.genomes.schema import genomes
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan

_Part = Annotated[float, Field(gt=0, le=0.4)]
_LENGTH_SHARE, _CELLS_SHARE = 0.01, 0.02
_MOST_GROUPS, _PEOPLE_PER_GROUP = 12, 20
_GROUPS_AT_UNIT_NOISE = 0.55
"""The default number of groups is this over the root of a frequency's noise."""
_NOISE_FOR_LINKAGE = 0.04
"""Above this noise on a frequency, the correlations of neighbours would be lost in theirs."""
_NUDGE = 0.003
"""The deviation by which the halves of a split group differ at a site."""


@dataclass(frozen=True)
class DPGenomes(Method):
    """A mixture of groups with their own allele frequencies, and linkage between close sites."""

    groups: Annotated[int, Field(ge=1, le=64)] | None
    frequencies_share: Annotated[float, Field(gt=0, lt=1)]
    populations_share: _Part
    linkage_share: _Part
    linked_within: Whole

    cpu_only: ClassVar[bool] = True

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return PLAN

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, queries = genomes(data.schema), Queries(data)
        count = self.groups or _default_groups(queries.noise, schema.size)
        linked = np.flatnonzero(sites.distances(schema.sites) < self.linked_within) + 1
        if queries.noise > _NOISE_FOR_LINKAGE:
            linked = linked[:0]
        for_linkage = self.linkage_share * len(linked) / len(schema.sites)
        for_populations = self.populations_share + _CELLS_SHARE if schema.classes else 0
        left = 1 - _LENGTH_SHARE - for_linkage - for_populations
        for_frequencies = left * self.frequencies_share if count > 1 else left

        estimates = _Estimates(queries, len(schema.sites), for_frequencies)
        groups, shares = _k_means(estimates, count, left - for_frequencies)
        offsets, linkage = np.zeros((1, len(schema.sites))), np.zeros(len(schema.sites))
        if schema.classes:
            shares = queries.shares(groups, _CELLS_SHARE)
            means = queries.means(
                groups, estimates.clip, self.populations_share, of_populations=True
            )
            offsets = denoising.shrunk(means.rows, means.deviations)
        mixture = model.Mixture(shares, groups.frequencies, offsets, linkage)
        if len(linked):
            linkage[linked] = _linkage(queries, mixture, linked, schema.ploidy, for_linkage)
        return _with_mean(mixture, estimates.overall).state()

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        return model.sampled(state, schema, labels)


def _default_groups(noise: float, size: int) -> int:
    most = int(np.clip(size // _PEOPLE_PER_GROUP, 1, _MOST_GROUPS))
    return int(np.clip(round(_GROUPS_AT_UNIT_NOISE / math.sqrt(max(noise, 1e-9))), 1, most))


class _Estimates:
    """All the noised frequencies so far, of everyone and of each round's groups."""

    def __init__(self, queries: Queries, sites: int, share: float) -> None:
        """Measure everyone's twice: first from ½, and then from the answer, which is nearer."""
        self._queries, self._rows, self._deviations = queries, np.zeros((0, sites)), np.zeros(0)
        self.clip = queries.radius
        first = Groups(self.measure(Groups(np.full((1, sites), 0.5)), 0.4 * share)[0])
        length, deviation = queries.mean_length(first, _LENGTH_SHARE)
        # Under much noise it pays to clip nearly everyone, and under little to clip nobody.
        clip = length - 2 * deviation + 0.008 / max(queries.noise, 1e-9)
        self.clip = min(max(clip, 2 * deviation), 2 * queries.radius)
        self.measure(first, 0.6 * share)

    @property
    def overall(self) -> Floats:
        """Everyone's frequencies."""
        return self._pooled[1]

    def measure(self, groups: Groups, share: float) -> tuple[Floats, Floats]:
        """The frequencies of the people nearest to each group, and the numbers of those people."""
        means = self._queries.means(groups, self.clip, share)
        noised = groups.frequencies + means.rows
        self._rows = np.vstack([self._rows, noised])
        self._deviations = np.append(self._deviations, means.deviations)
        self._pooled = denoising.pooled(self._rows, self._deviations)
        # A trace of the noised rows keeps groups apart whose difference does not show yet.
        return 0.99 * self._pooled[-len(groups) :] + 0.01 * noised, means.people


def _k_means(estimates: _Estimates, count: int, share: float) -> tuple[Groups, Floats]:
    """The groups and their shares. Every second round splits the largest, up to `count` of them."""
    frequencies, people = estimates.overall[None], np.ones(1)
    rounds = 2 * math.ceil(math.log2(count)) + 1 if count > 1 else 0
    weights = np.geomspace(1, max(2 * rounds - 1, 1), rounds)
    random = devices.numpy_generator()
    for number, weight in enumerate(weights):
        if number % 2 == 0 and number < rounds - 1:
            frequencies = _split(frequencies, people, count, random)
        frequencies, people = estimates.measure(Groups(frequencies), share * weight / weights.sum())
    return Groups(frequencies), people[None] / people.sum()


def _split(frequencies: Floats, people: Floats, count: int, random: np.random.Generator) -> Floats:
    """The groups, with the largest ones split in two along random directions.

    The first split also leans on how many major alleles a person has, in which populations differ.
    """
    largest = np.argsort(-people)[: count - len(people)]
    directions = random.standard_normal(frequencies[largest].shape)
    if len(people) == 1:
        towards_major = frequencies - 0.5
        directions = directions / 2 + towards_major / max(towards_major.std(), 0.1)
    nudged = frequencies.copy()
    nudged[largest] += _NUDGE * directions
    return np.vstack([nudged, frequencies[largest] - _NUDGE * directions])


def _linkage(
    queries: Queries, mixture: model.Mixture, later: Ints, ploidy: int, share: float
) -> Floats:
    """The correlation within groups of each of the `later` sites with the one before.

    A person's two haplotypes are independent within a group. So their mean has half a haplotype's
    covariance, and the phase is not needed.
    """
    frequencies, shares = mixture.frequencies.clip(0.02, 0.98), mixture.shares.sum(0)
    spreads = np.sqrt(frequencies * (1 - frequencies) / ploidy)
    most = shares @ (spreads[:, later] * spreads[:, later - 1])
    # The clip is half as much again as the length that independent sites would give.
    clip = 1.5 * float(np.linalg.norm(most)) + 0.5 / ploidy
    means = queries.products(Groups(mixture.frequencies), later, clip, share)
    return (denoising.shrunk(means.rows, means.deviations)[0] / most).clip(-1, 1)


def _with_mean(mixture: model.Mixture, overall: Floats) -> model.Mixture:
    """The mixture with its groups shifted alike, so that it has the `overall` frequencies."""
    for _ in range(10):  # A frequency stops at 0 or 1, which leaves the rest to the others.
        gap = overall - np.tensordot(mixture.shares, mixture.of_cells(), 2)
        mixture = mixture._replace(frequencies=mixture.frequencies + gap)
    return mixture
