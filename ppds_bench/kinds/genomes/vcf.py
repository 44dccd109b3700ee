"""Reads the genotypes of a VCF file with cyvcf2, and nothing else that the file holds."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import UsageError, extras
from ppds_bench.core.arrays import Ints
from ppds_bench.kinds.genomes import sites
from ppds_bench.kinds.genomes.schema import HAPLOID, UNKNOWN, Calls

ENDINGS = (".vcf", ".vcf.gz", ".vcf.bgz")
FIXED_COLUMNS = 9
"""Those from CHROM to FORMAT, before the people's."""
MOST_VARIANTS, MOST_CALLS = 1_000_000, 500_000_000
"""In one file, not counting those outside the declared sites. A call takes two bytes."""


class Cohort(NamedTuple):
    people: list[str]
    variants: list[str]
    """The name of each site that the file has, in no particular order."""
    calls: Calls
    """Of the shape (people, 2, variants)."""
    phasings: Ints
    """For each person, how many of their calls show that they are phased, unphased or haploid."""


def lines(path: Path) -> Iterator[bytes]:
    """Those of a file that is gzipped or not."""
    try:
        with path.open("rb") as file:
            yield from gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UsageError(f"{path} is cut short or damaged. Replace it.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read(path: Path, declared: Collection[str] | None) -> Cohort:
    """Each alternative allele is a site of its own. With `declared` sites, no other is read."""
    people = _checked_people(path)
    columns: dict[str, Calls] = {}
    phasings = np.zeros((len(people), 3), np.int64)
    for name, calls, is_phased in _sites_of(path, declared):
        carries = (calls == 1).any(1)
        phasings += _phasings(calls, is_phased) & carries[:, None]
        if name in columns:  # On a second line of one site, only a new carrier counts.
            is_new = carries & ~(columns[name] == 1).any(1)
            calls = np.where(is_new[:, None], calls, columns[name])
        columns[name] = calls
        if len(columns) > min(MOST_VARIANTS, MOST_CALLS // len(people)):
            raise UsageError(
                f"{path} has more than {MOST_VARIANTS:,} variants or {MOST_CALLS:,} calls. "
                "Declare fewer data.sites, or take a part of the file."
            )
    shape = len(columns), len(people), 2
    calls = np.array(list(columns.values()), np.int8).reshape(shape).transpose(1, 2, 0)
    return Cohort(people, list(columns), np.ascontiguousarray(calls), phasings)


def _checked_people(path: Path) -> list[str]:
    """The people's names, once every line is known to have a column for each.

    htslib would drop a line's extra columns in silence, and opens formats that point elsewhere.
    """
    people: list[str] = []
    for number, line in enumerate(lines(path), 1):
        if number == 1 and not line.startswith(b"##fileformat=VCF"):
            raise UsageError(f"{path} is not a VCF file: it must start with ##fileformat=VCF.")
        if people:
            columns, wanted = line.rstrip().count(b"\t") + 1, FIXED_COLUMNS + len(people)
            if columns != wanted and line.strip():
                raise UsageError(
                    f"Line {number} of {path} has {columns} columns, and its header has {wanted}. "
                    "Mend the file."
                )
        elif not line.startswith(b"##"):
            if line.startswith(b"#CHROM"):
                people = line.rstrip().decode("utf-8", "replace").split("\t")[FIXED_COLUMNS:]
            if not people:
                break
    if not people:
        raise UsageError(f"{path} has no #CHROM line with people's names, parted by tabs.")
    if len(set(people)) < len(people):
        raise UsageError(f"{path} has two people of one name. Rename or drop one.")
    return people


def _sites_of(
    path: Path, declared: Collection[str] | None
) -> Iterator[tuple[str, Calls, NDArray[np.bool_]]]:
    """Each site's name, its calls of the shape (people, 2), and which of them are phased."""
    as_declared = {name.removeprefix("chr"): name for name in declared or ()}
    for line in _variants(path):
        names = [sites.name_of(line.CHROM, line.POS, line.REF, allele) for allele in line.ALT]
        if declared:  # chr1 is 1.
            names = [name and as_declared.get(name.removeprefix("chr")) for name in names]
        wanted = {number: name for number, name in enumerate(names, 1) if name}
        if wanted and "GT" in line.FORMAT:
            genotypes = line.genotype.array()
            alleles = _two_alleles(genotypes[:, :-1])
            for number, name in wanted.items():
                calls = np.where(alleles < 0, alleles, alleles == number).astype(np.int8)
                yield name, calls, genotypes[:, -1] > 0


def _variants(path: Path) -> Iterator[Any]:
    cyvcf2 = extras.imported("cyvcf2", "genomes", "Reading a VCF file")
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    where = "its header"
    try:
        with path.open(
            "rb"
        ) as file:  # Given a name, htslib would look for a URL or an index in it.
            reader = cyvcf2.VCF(file.fileno())
            where = "its first variant"
            for line in reader:
                where = f"the variant after {line.CHROM}:{line.POS}"
                yield line
    except Exception:  # cyvcf2 raises this very class.
        raise UsageError(f"{path} is not valid VCF, at {where}. Mend the file.") from None


def _two_alleles(alleles: NDArray[np.int16]) -> NDArray[np.int16]:
    """cyvcf2 has the codes `UNKNOWN` and `HAPLOID` too. A call of three or more is unknown."""
    two = np.full((len(alleles), 2), HAPLOID, np.int16)
    two[:, : alleles.shape[1]] = alleles[:, :2]
    two[(alleles[:, 2:] != HAPLOID).any(1) | (two[:, 0] == HAPLOID)] = UNKNOWN
    return two


def _phasings(calls: Calls, is_phased: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Only a heterozygous call has a phase: some programs write every other with a slash."""
    is_heterozygous = calls.sum(1) == 1
    return np.column_stack(
        [is_heterozygous & is_phased, is_heterozygous & ~is_phased, calls[:, 1] == HAPLOID]
    )
