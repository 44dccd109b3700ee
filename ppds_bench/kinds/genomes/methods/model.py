"""The generator that the methods for genomes share: a mixture of groups of people."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ppds_bench.core import Schema, devices
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.method import Batches, State
from ppds_bench.kinds.genomes.schema import HAPLOID, Calls, genomes

_BATCH = 2500


class Mixture(NamedTuple):
    shares: Floats
    """Of the people, by population and group. Without populations, there is one."""
    frequencies: Floats
    """Of the alternative alleles, by group and site."""
    offsets: Floats
    """What a population adds to those, by population and site."""
    linkage: Floats
    """Within a group, the correlation of each site with the one before it on a haplotype."""

    def state(self) -> State:
        return {name: torch.tensor(array).float() for name, array in self._asdict().items()}

    def of_cells(self) -> Floats:
        """The frequencies by population, group and site."""
        return (self.offsets[:, None] + self.frequencies).clip(0, 1)


def sampled(state: State, schema: Schema, labels: Tensor) -> Batches:
    """As many people as there are `labels`, in the shares of the mixture."""
    mixture = Mixture(*(state[name].double().numpy() for name in Mixture._fields))
    random, ploidy = devices.numpy_generator(), genomes(schema).ploidy
    for batch in labels.split(_BATCH):
        cells = _dealt(mixture.shares.ravel(), len(batch), random)
        x = np.full((len(batch), *schema.shape), HAPLOID, np.int8)
        for site, alleles in enumerate(_alleles(mixture, cells.repeat(ploidy), random)):
            x[:, :ploidy, site] = alleles.reshape(-1, ploidy)
        yield torch.from_numpy(x), torch.from_numpy(cells // len(mixture.frequencies))


def _dealt(shares: Floats, count: int, random: np.random.Generator) -> Ints:
    """A cell for each person. Every cell gets its share to within one person."""
    places = (np.arange(count) + random.random()) / count
    return random.permutation(np.searchsorted(shares.cumsum()[:-1] / shares.sum(), places))


def _alleles(mixture: Mixture, cells: Ints, random: np.random.Generator) -> Iterator[Calls]:
    """Site by site, the allele of each haplotype of these cells.

    This is systematic sampling. Haplotypes are shuffled within their cells, and one gets the allele
    wherever the running sum of their chances passes a whole number. Each keeps its own chance, and
    every cell has its frequency to within an allele or two.
    """
    by_site = mixture.of_cells().reshape(mixture.shares.size, -1).T
    alleles, before = np.zeros(len(cells), np.int8), by_site[0]
    for frequencies, linkage in zip(by_site, mixture.linkage, strict=True):
        strata = (2 * cells + (alleles if linkage else 0)).astype(np.uint16)
        order = random.permutation(len(cells))
        order = order[strata[order].argsort(kind="stable")]
        chances = _given_previous(before, frequencies, linkage).ravel()[strata[order]]
        alleles, before = np.empty_like(alleles), frequencies
        alleles[order] = np.diff(np.floor(random.random() + chances.cumsum()), prepend=0) > 0
        yield alleles


def _given_previous(before: Floats, now: Floats, correlation: float) -> Floats:
    """Each cell's chance of the alternative allele, after a reference and an alternative one."""
    if not correlation:
        return np.column_stack([now, now])
    covariance = correlation * np.sqrt(before * (1 - before) * now * (1 - now))
    both = (before * now + covariance).clip((before + now - 1).clip(0), np.minimum(before, now))
    return np.column_stack([(now - both) / (1 - before).clip(1e-12), both / before.clip(1e-12)])
