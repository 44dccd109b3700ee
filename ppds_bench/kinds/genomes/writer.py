"""Writes synthetic people as a VCF file, from the schema and the samples alone."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema
from ppds_bench.data.writer import Destination, Writer
from ppds_bench.kinds.genomes import sites
from ppds_bench.kinds.genomes.schema import HAPLOID, POPULATION, Calls, GenomeSchema, genomes

_SPELLING = np.frombuffer(b"01\0.", np.uint8)
"""By an allele's code. `HAPLOID` and `UNKNOWN` count from the end, and a zero is not written."""
_SITES_AT_ONCE = 500


class GenomeWriter(Writer):
    samples_file = "samples.vcf"
    suffixes = (".vcf",)
    previews = {"picture": "samples.png"}  # noqa: RUF012

    def write(self, batches: Iterable[Records], schema: Schema, out: Destination) -> list[int]:
        own, people = genomes(schema), Records.joined(list(batches))
        with out.path.open("wb") as file:
            file.write(_header(own, people).encode())
            for name, cells in zip(own.sites, _cells(people.x, own), strict=True):
                chromosome, position, *alleles = name.split(":")
                fixed = "\t".join([chromosome, position, ".", *alleles, ".", ".", ".", "GT"])
                file.write(fixed.encode() + cells + b"\n")
        counts: list[int] = np.bincount(people.y, minlength=schema.n_classes).tolist()
        return counts

    def store(self, batches: Iterable[Records], schema: Schema, folder: Path) -> Json:
        from ppds_bench.kinds.genomes.metrics import pictures

        people = Records.joined(list(batches))
        pictures.of_samples(people, genomes(schema)).savefig(folder / self.previews["picture"])
        return super().store([people], schema, folder)

    def is_valid_schema(self, schema: Schema) -> bool:
        names = genomes(schema).sites
        return (
            schema.shape == (2, len(names))
            and all(map(sites.is_name, names))
            and all(re.fullmatch(POPULATION, name) for name in schema.classes)
        )


def _header(schema: GenomeSchema, people: Records) -> str:
    prefixes = schema.classes or ("synthetic",)
    names = (f"{prefixes[label]}_{number}" for number, label in enumerate(people.y, 1))
    chromosomes = dict.fromkeys(name.partition(":")[0] for name in schema.sites)
    lines = [
        "##fileformat=VCFv4.2",
        "##source=ppds",
        *(f"##contig=<ID={chromosome}>" for chromosome in chromosomes),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names]),
    ]
    return "\n".join(lines) + "\n"


def _cells(x: Calls, schema: GenomeSchema) -> Iterator[bytes]:
    """For each site, everyone's calls with a tab before each."""
    sign = ord("|" if schema.phasing == "phased" else "/")
    for start in range(0, x.shape[2], _SITES_AT_ONCE):
        first, second = x[:, :, start : start + _SITES_AT_ONCE].astype(np.int8).transpose(1, 2, 0)
        if schema.phasing == "unphased":  # As 0/1, and never 1/0.
            is_swapped = (first == 1) & (second == 0)
            first, second = first - is_swapped, second + is_swapped
        text = np.full((*first.shape, 4), ord("\t"), np.uint8)
        text[..., 1], text[..., 3] = _SPELLING[first], _SPELLING[second]
        text[..., 2] = np.where(second == HAPLOID, 0, sign)
        yield from (line.tobytes().replace(b"\0", b"") for line in text)
