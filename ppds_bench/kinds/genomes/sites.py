"""A site: one position on a chromosome with two alleles, named as in chr1:12345:A:G."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ppds_bench.core.arrays import Floats

MOST_SITES = 100_000
_NAME = re.compile(
    r"\w[\w.*+|-]{0,63}:[1-9][0-9]{0,9}:([ACGTN]{1,200}):(?!\1$)[ACGTN]{1,200}", re.ASCII
)


class Site(NamedTuple):
    chromosome: str
    position: int
    reference: str
    alternative: str

    @classmethod
    def named(cls, name: str) -> "Site":
        chromosome, position, reference, alternative = name.split(":")
        return cls(chromosome, int(position), reference, alternative)


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def name_of(chromosome: str, position: int, reference: str, alternative: str) -> str | None:
    """The site's name, or None if an allele is not a run of bases, such as <DEL>.

    A VCF pads the alleles of a line to suit its longest one, which may be one person's. So the
    bases that both alleles end or start with are taken off.
    """
    first, second = reference.upper(), alternative.upper()
    while min(len(first), len(second)) > 1 and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    while min(len(first), len(second)) > 1 and first[0] == second[0]:
        first, second, position = first[1:], second[1:], position + 1
    name = f"{chromosome}:{position}:{first}:{second}"
    return name if is_name(name) else None


def is_left_aligned(name: str) -> bool:
    site = Site.named(name)
    return site.position == 1 or site.reference[-1] != site.alternative[-1]


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """The distinct names, by chromosome (chr2 before chr10), then by position, then by alleles."""

    def place(name: str) -> tuple[str, Site]:
        site = Site.named(name)
        return re.sub("[0-9]+", lambda digits: digits[0].zfill(12), site.chromosome), site

    return tuple(sorted(set(names), key=place))


def distances(names: Sequence[str], apart: int = 1) -> Floats:
    """Bases from each site to the one `apart` places later. Between chromosomes it is infinite."""
    sites = [Site.named(name) for name in names]
    return np.array(
        [
            later.position - site.position if later.chromosome == site.chromosome else np.inf
            for site, later in zip(sites, sites[apart:], strict=False)
        ],
        float,
    )
