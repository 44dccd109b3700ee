"""Made-up people: `dataset=panel`, and the records of `ppds check` and `ppds audit`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema, gaussian_dp
from ppds_bench.core.arrays import Floats
from ppds_bench.data.datasets import Part
from ppds_bench.data.made_up import ALL_RECORDS, AuditFiles, MadeUpData
from ppds_bench.kinds.genomes import vcf
from ppds_bench.kinds.genomes.schema import HAPLOID, UNKNOWN, GenomeSchema, genomes

_BLOCK, _FOUNDERS, _MUTATION = 4, 4, 0.01
_ANCESTRIES = (0.15, 0.1, 0.05)
"""The parameters of a person's shares of ancestry, which most often are nearly all of one."""
_PLAIN_SITES = 6


def made_up_sites(count: int) -> list[str]:
    """Blocks of sites that are 2,000 bases apart, with a million bases between the blocks."""
    blocks, places = np.divmod(np.arange(count), _BLOCK)
    return [
        f"chr{1 + block // 50}:{1 + block % 50 * 10**6 + 2000 * place}:A:G"
        for block, place in zip(blocks, places, strict=True)
    ]


def drawn(schema: Schema, count: int, seed: int) -> Records:
    """People of mixed ancestry. A haplotype copies each block from one of a few founders."""
    own, fixed, random = genomes(schema), np.random.default_rng(0), np.random.default_rng([seed, 1])
    sites = np.arange(len(own.sites))
    blocks = sites // _BLOCK
    founders = fixed.random((_FOUNDERS, len(sites))) < fixed.uniform(0.15, 0.6, len(sites))
    chances = fixed.dirichlet([0.8] * _FOUNDERS, (len(_ANCESTRIES), blocks[-1] + 1)).cumsum(2)
    ancestry = random.dirichlet(_ANCESTRIES, count)
    x = np.full((count, 2, len(sites)), HAPLOID, np.int8)
    for calls, shares in zip(x[:, : own.ploidy], ancestry, strict=True):
        draws = random.random((own.ploidy, blocks[-1] + 1, 1))
        copied = (draws > np.tensordot(shares, chances, 1)[:, :-1]).sum(2)
        calls[:] = founders[copied[:, blocks], sites] ^ (random.random(calls.shape) < _MUTATION)
    return Records(x, ancestry.argmax(1) % own.n_classes if own.classes else None)


PANEL = GenomeSchema.of(made_up_sites(400), 2000, ("east", "north", "south"))


def panel(data_dir: Path | None, part: Part) -> Records:
    return drawn(PANEL, PANEL.size, 0) if part == "train" else drawn(PANEL, PANEL.size // 4, 1)


class MadeUpGenomes(MadeUpData):
    schema = GenomeSchema.of(made_up_sites(24), 500, PANEL.classes)
    uneven_check = "few_people"
    uneven_result = "fits with missing calls, and far fewer people than the nominal size"

    def records(self, schema: Schema, seed: int = 0, count: int | None = None) -> Records:
        return drawn(schema, schema.size if count is None else count, seed)

    def other_records(self, schema: Schema) -> Records:
        x = np.random.default_rng(1).integers(UNKNOWN, 2, (47, *schema.shape), np.int8)
        return schema.records(x, np.zeros(47, np.int64))

    def neighbours(self, schema: Schema) -> Records:
        """The target has every alternative allele twice, and the others have hardly any."""
        x = np.zeros((3, *schema.shape), np.int8)
        x[1, 0, 0], x[2] = 1, 1
        return schema.records(x, np.array([0, 0, schema.n_classes - 1]))

    def variants(self, schema: Schema) -> dict[str, Schema]:
        return {
            "no_populations": replace(schema, classes=()),
            "haploid": replace(genomes(schema), phasing="haploid"),
            "one_site": GenomeSchema.of(made_up_sites(1), schema.size),
        }

    def fault(self, samples: Records, schema: Schema) -> str | None:
        alleles, others = np.split(samples.x, [genomes(schema).ploidy], axis=1)
        if not np.isin(alleles, (0, 1)).all():
            return "Each allele must be 0 or 1."
        return None if (others == HAPLOID).all() else f"A haploid's second allele is {HAPLOID}."

    def described(self, samples: Records, schema: Schema) -> str:
        return f"{len(samples)} people, with every allele called"

    def schema_text(self, schema: Schema) -> str:
        return "made-up genomes"

    def audit_files(self) -> AuditFiles:
        return AuditFiles(
            schema=Schema((2, _PLAIN_SITES)),
            source="VCF file",
            enough=_enough,
            plain=_plain,
            odd_records={"odd person": "odd"},
            statistics=("size", "sites", "spelling", "phasing", "alleles"),
            summary=_summary,
            settings=ALL_RECORDS,
        )


def _enough(eps: float, delta: float) -> int:
    return 50 if math.isinf(eps) else 50 + math.ceil(80 / gaussian_dp.mu_of(eps, delta))


def _plain(home: Path, count: int, others: Sequence[str]) -> Path:
    """An odd person is unphased, has a variant of their own, and pads a line with a deletion."""
    names = [*(f"p{number}" for number in range(count)), *others]
    lines = ["##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"]
    lines[1] = " ".join([lines[1], *names])
    for site in range(1, _PLAIN_SITES + 1):
        calls = [("0|1", "1|1", "0|0")[(number + site) % 3] for number in range(count)]
        alleles, odd_call = ("ACC A,GCC", "1/1") if others and site == 1 else ("A G", "0/1")
        if "," in alleles:
            calls = [call.replace("1", "2") for call in calls]
        lines.append(" ".join([f"1 {100 * site} . {alleles} . . . GT", *calls]))
        lines[-1] += f" {odd_call}" * len(others)
    if others:
        lines.append(" ".join(["2 7 . T C . . . GT", *["./."] * count, *["1/1"] * len(others)]))
    path = home.with_suffix(".vcf")
    path.write_text("\n".join(lines).replace(" ", "\t") + "\n", encoding="utf-8")
    return path


def _summary(manifest: Json, out: Path) -> Floats:
    sites, calls = manifest["sites"], vcf.read(out / "samples.vcf", None).calls
    shown = len(sites), sum(map(len, sites)), manifest["phasing"] == "phased"
    return np.array([manifest["size"], *shown, (calls == 1).mean()])
