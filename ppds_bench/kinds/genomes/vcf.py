"""Reads the genotypes of a VCF file with cyvcf2, and nothing else that the file holds."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import UsageError, extras
from ppds_bench.core.arrays import Ints
from ppds_bench.kinds.genomes.matching import Line, Matcher
from ppds_bench.kinds.genomes.schema import HAPLOID, UNKNOWN, Calls

ENDINGS = (".vcf", ".vcf.gz", ".vcf.bgz")
FIXED_COLUMNS = 9
"""Those from CHROM to FORMAT, before the people's."""
MOST_VARIANTS, MOST_CALLS = 1_000_000, 500_000_000
"""In one file, not counting those outside the declared sites. A call takes two bytes."""
_AFTER_GENOTYPE = re.compile(rb":[^\t]*")


class Cohort(NamedTuple):
    people: list[str]
    variants: list[str]
    """The name of each site that the file has, in no particular order."""
    calls: Calls
    """Of the shape (people, 2, variants)."""
    phasings: Ints
    """For each person, how many of their calls show that they are phased, unphased or haploid."""
    content: str
    """A hash of all the file's genotypes, whichever sites were read, in any order of people."""


class _Outline(NamedTuple):
    people: list[str]
    unlisted: set[str]
    """The header lines that the file lacks, for its chromosomes and PLINK's flag."""
    is_provisional: bool
    content: str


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
    outline, matcher = _outline(path), Matcher(path, declared)
    if outline.is_provisional and not declared:
        raise UsageError(
            f"PLINK may have chosen the reference alleles of {path} by its people's. "
            "Declare data.sites, or set them with `plink2 --ref-from-fa`."
        )
    people, columns = outline.people, dict[str, Calls]()
    phasings = np.zeros((len(people), 3), np.int64)
    for name, calls, is_phased in _sites_of(path, outline, matcher):
        phasings += _phasings(calls, is_phased) & (calls == 1).any(1)[:, None]
        if name in columns:
            calls = np.where((_ranks(calls) > _ranks(columns[name]))[:, None], calls, columns[name])
        columns[name] = calls
        if len(columns) > min(MOST_VARIANTS, MOST_CALLS // len(people)):
            raise UsageError(
                f"{path} has more than {MOST_VARIANTS:,} variants or {MOST_CALLS:,} calls. "
                "Declare fewer data.sites, or take a part of the file."
            )
    shape = len(columns), len(people), 2
    calls = np.array(list(columns.values()), np.int8).reshape(shape).transpose(1, 2, 0)
    return Cohort(people, list(columns), np.ascontiguousarray(calls), phasings, outline.content)


def _outline(path: Path) -> _Outline:
    """What a first pass finds, in which every line must have a column for each person.

    htslib would drop a line's extra columns in silence, and opens formats that point elsewhere.
    """
    numbered = enumerate(lines(path), 1)
    header, people = _header(path, numbered)
    chromosomes, content, wanted = set(), 0, FIXED_COLUMNS + len(people)
    by_name, has_flag = np.argsort(people), False
    for number, line in numbered:
        if not (line := line.rstrip()):
            continue
        if (columns := line.count(b"\t") + 1) != wanted:
            raise UsageError(
                f"Line {number} of {path} has {columns} columns, and its header has {wanted}. "
                "Mend the file."
            )
        chromosome, position, _, reference, others, _, _, notes, _, calls = line.split(
            b"\t", FIXED_COLUMNS
        )
        chromosomes.add(chromosome.decode("utf-8", "replace"))
        is_flagged = b"PR" in notes.split(b";")
        has_flag |= is_flagged
        site = [chromosome.removeprefix(b"chr"), position, reference, others, b"PR" * is_flagged]
        hashed = hashlib.sha256(b" ".join([*site, _genotypes_in_order(calls, by_name)]))
        content += int.from_bytes(hashed.digest())
    listed = re.findall(r"##contig=<ID=([^,>]+)", header)
    unlisted = {f"##contig=<ID={chromosome}>" for chromosome in chromosomes.difference(listed)}
    lists_flag = "##INFO=<ID=PR," in header
    if has_flag and not lists_flag:
        unlisted.add('##INFO=<ID=PR,Number=0,Type=Flag,Description="Provisional">')
    return _Outline(people, unlisted, has_flag or lists_flag, f"{content % 2**128:032x}")


def _genotypes_in_order(calls: bytes, order: Ints) -> bytes:
    """The genotypes of a line's columns of calls, in this order and parted by spaces."""
    if b":" in calls:
        calls = _AFTER_GENOTYPE.sub(b"", calls)
    calls += b"\t"
    width = len(calls) // len(order)
    if len(calls) == width * len(order) and calls[width - 1 :: width] == b"\t" * len(order):
        # All are equally long, as in most files, so the line need not be split.
        return np.frombuffer(calls, f"V{width}")[order].tobytes()[:-1].replace(b"\t", b" ")
    genotypes = calls.split(b"\t")
    return b" ".join([genotypes[place] for place in order.tolist()])


def _header(path: Path, numbered: Iterator[tuple[int, bytes]]) -> tuple[str, list[str]]:
    """The lines before #CHROM, and the people's names."""
    header, people = [], []
    for number, line in numbered:
        text = line.rstrip().decode("utf-8", "replace")
        if number == 1 and not text.startswith("##fileformat=VCF"):
            raise UsageError(f"{path} is not a VCF file: it must start with ##fileformat=VCF.")
        if not text.startswith("##"):
            people = text.split("\t")[FIXED_COLUMNS:] if text.startswith("#CHROM") else []
            break
        header.append(text)
    if not people:
        raise UsageError(f"{path} has no #CHROM line with people's names, parted by tabs.")
    if len(set(people)) < len(people):
        raise UsageError(f"{path} has two people of one name. Rename or drop one.")
    return "\n".join(header), people


def _sites_of(
    path: Path, outline: _Outline, matcher: Matcher
) -> Iterator[tuple[str, Calls, NDArray[np.bool_]]]:
    """Each site's name, its calls of the shape (people, 2), and which of them are phased."""
    cyvcf2 = extras.imported("cyvcf2", "genomes", "Reading a VCF file")
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    where = "its header"
    try:
        with path.open("rb") as file:  # In a name, htslib would look for a URL or an index.
            reader = cyvcf2.VCF(file.fileno())
            for (
                line
            ) in outline.unlisted:  # Or else a fault in a chromosome's first line is a crash.
                reader.add_to_header(line)
            where = "its first variant"
            for variant in reader:
                spelt = [allele.upper() for allele in (variant.REF, *variant.ALT)]
                is_provisional = outline.is_provisional and bool(variant.INFO.get("PR"))
                wanted = matcher.alleles(Line(variant.CHROM, variant.POS, spelt, is_provisional))
                if wanted and "GT" in variant.FORMAT:
                    genotypes = variant.genotype.array()
                    alleles = _two_alleles(genotypes[:, :-1])
                    for name, number in wanted.items():
                        calls = np.where(alleles < 0, alleles, alleles == number).astype(np.int8)
                        yield name, calls, genotypes[:, -1] > 0
                where = f"the variant after {variant.CHROM}:{variant.POS}"
    except UsageError:
        raise
    except Exception:  # cyvcf2 raises this very class.
        raise UsageError(f"{path} is not valid VCF, at {where}. Mend the file.") from None


def _ranks(calls: Calls) -> Ints:
    """Where a site has several lines, each person's call of the highest rank counts.

    It is that with the most copies, and then with the most called alleles. No two calls tie.
    """
    ranks: Ints = 100 * (calls == 1).sum(1) + 20 * (calls >= 0).sum(1) + calls @ [4, 1]
    return ranks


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
