"""Which sites a line of a VCF file speaks of, and which of its alleles each one counts."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ppds_bench.core import UsageError
from ppds_bench.kinds.genomes import sites
from ppds_bench.kinds.genomes.sites import Site


class Line(NamedTuple):
    chromosome: str
    position: int
    alleles: list[str]
    """REF and then each ALT, in capitals."""
    is_provisional: bool
    """PLINK's flag PR: REF may be no more than the cohort's commoner allele."""


class Matcher:
    """With declared sites, chr1 is 1. Without, every alternative allele is a site."""

    def __init__(self, path: Path, declared: Collection[str] | None) -> None:
        self._path = path
        self._declared: dict[tuple[str, int], list[tuple[str, Site]]] = {}
        for name in declared or ():
            site = Site.named(name)
            place = site.chromosome.removeprefix("chr"), site.position
            self._declared.setdefault(place, []).append((name, site))

    def alleles(self, line: Line) -> dict[str, int | None]:
        """For each site, its alternative allele's number on the line, or None if it has none.

        A declared site is read even then: whether a line lists an allele may be up to one person.
        """
        if len(set(line.alleles)) < len(line.alleles):
            raise UsageError(
                f"{self._path} lists an allele twice at {line.chromosome}:{line.position}. "
                "Mend the line."
            )
        if not self._declared:
            return dict(_numbers(line))
        found, chromosome = {}, line.chromosome.removeprefix("chr")
        for offset in range(len(line.alleles[0])):
            for name, site in self._declared.get((chromosome, line.position + offset), ()):
                found[name] = self._number(line, name, site)
        return found

    def _number(self, line: Line, name: str, site: Site) -> int | None:
        if line.is_provisional:
            if any(len(allele) > 1 for allele in (*line.alleles, site.reference, site.alternative)):
                raise UsageError(
                    f"PLINK may have chosen the reference allele of an indel at {name} in "
                    f"{self._path}. Set it with `plink2 --ref-from-fa`, or leave out that site."
                )
            is_listed = site.alternative in line.alleles
            return line.alleles.index(site.alternative) if is_listed else None
        base = line.alleles[0][site.position - line.position]
        if len(site.reference) == 1 and base == site.alternative:
            raise UsageError(
                f"{self._path} has {base} as the reference allele of the site {name}. "
                "Put both on one reference genome, as `bcftools norm --check-ref s` does."
            )
        return _numbers(line._replace(chromosome=site.chromosome)).get(name)


def _numbers(line: Line) -> dict[str, int]:
    reference, *others = line.alleles
    names = (sites.name_of(line.chromosome, line.position, reference, other) for other in others)
    return {name: number for number, name in enumerate(names, 1) if name}
