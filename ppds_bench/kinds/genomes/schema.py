"""What a method may know of genomes: their sites, their phasing and any populations.

A record is one person, as int8 of the shape (2, sites): each of their two haplotypes has 0 for a
site's reference allele and 1 for its alternative allele, or else `UNKNOWN` or `HAPLOID`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Json, Schema
from ppds_bench.core.facts import Facts
from ppds_bench.core.keys import key_of

Calls = NDArray[np.int8]
UNKNOWN = -1
"""An allele that was not called."""
HAPLOID = -2
"""The second allele of a call that has only one."""
Phasing = Literal["phased", "unphased", "haploid"]
Missing = Literal["reference", "unknown"]
"""What a method is given for an allele that was not called."""
POPULATION = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$"
"""The pattern of a population's name, which starts the names of its synthetic people."""
PLACEHOLDER_SITES = ("1:1:A:C",)


@dataclass(frozen=True)
class GenomeSchema(Schema):
    """`classes` has the populations, if any were declared."""

    sites: tuple[str, ...] = field(kw_only=True)
    phasing: Phasing = field(kw_only=True)
    missing: Missing = field(kw_only=True)

    @classmethod
    def of(
        cls,
        sites: Sequence[str],
        size: int = 0,
        populations: Sequence[str] = (),
        phasing: Phasing = "phased",
        missing: Missing = "reference",
    ) -> Self:
        shape, classes = (2, len(sites)), tuple(populations)
        return cls(shape, classes, size, sites=tuple(sites), phasing=phasing, missing=missing)

    @property
    def ploidy(self) -> int:
        return 1 if self.phasing == "haploid" else 2

    def key_fields(self) -> Json:
        sites = key_of({"sites": self.sites})
        return {"sites": sites, "phasing": self.phasing, "missing": self.missing}


def genomes(schema: Schema) -> GenomeSchema:
    assert isinstance(schema, GenomeSchema)
    return schema


@dataclass(frozen=True, kw_only=True)
class GenomeFacts(Facts):
    sites: tuple[str, ...]
    phasing: Phasing
    missing: Missing

    NAMES = LEARNABLE = ("size", "sites", "phasing")

    @property
    def schema(self) -> GenomeSchema:
        return GenomeSchema.of(self.sites, self.size, self.classes, self.phasing, self.missing)

    def with_sites(self, sites: tuple[str, ...]) -> Self:
        """Without any, a placeholder: such facts come with a problem, and are never fitted."""
        sites = sites or PLACEHOLDER_SITES
        return replace(self, sites=sites, shape=(2, len(sites)))

    def public_part(self) -> Self:
        facts, hidden = super().public_part(), self.with_origin("read", "learnt")
        if "phasing" in hidden:
            facts = replace(facts, phasing="unphased")
        return facts.with_sites(()) if "sites" in hidden else facts
