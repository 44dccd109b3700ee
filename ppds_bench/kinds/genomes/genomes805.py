"""`dataset=genomes805`: 871 people of the 1000 Genomes Project, at 805 sites.

A line of the file is a word, a person's id with _A or _B, and that haplotype's alleles. Most people
have only one haplotype in it. It names neither positions nor bases, so those here are made up.
"""

from pathlib import Path

import numpy as np

from ppds_bench.core import Records
from ppds_bench.data import downloads, sheets
from ppds_bench.data.datasets import Part
from ppds_bench.kinds.genomes.schema import HAPLOID, GenomeSchema

SOURCE = downloads.DatasetFile(
    "genomes",
    "805_snp_1000g_real.hapt.test",
    "https://raw.githubusercontent.com/FBoyang/li-stephen-hmm-replication/"
    "e796c3f6a1ca1de9d103b1ca29ab7d1e5fee8aa2/805_SNP_1000G_real.hapt.test",
    "ebc90451c3229e163ce44b1fed241658227c647953c738d81929ba6457aade55",
    " dataset=panel needs no download.",
)
SCHEMA = GenomeSchema.of([f"panel:{number * 10**6}:A:G" for number in range(1, 806)], 763)
_TESTED = 8
"""One person in so many is held out, to leave the 100 that a false positive rate of 1% needs."""


def genomes805(data_dir: Path | None, part: Part) -> Records:
    people = everyone(data_dir)
    return people[(np.arange(len(people)) % _TESTED == _TESTED - 1) == (part == "test")]


def everyone(data_dir: Path | None) -> Records:
    """In the order of their ids."""
    haplotypes: dict[str, list[list[str]]] = {}
    for line in sheets.unpacked(downloads.path_of(SOURCE, data_dir)).decode().splitlines():
        _, name, *alleles = line.split()
        haplotypes.setdefault(name.rpartition("_")[0], []).append(alleles)
    x = np.full((len(haplotypes), *SCHEMA.shape), HAPLOID, np.int8)
    for calls, person in zip(x, sorted(haplotypes), strict=True):
        calls[: len(haplotypes[person])] = np.array(haplotypes[person]) == "1"
    return Records(x)
