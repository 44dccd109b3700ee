"""What the README and the privacy sheet of an export say of genomes."""

from ppds_bench.core import Json, Schema
from ppds_bench.core.escape import code_span
from ppds_bench.core.facts import RECORD
from ppds_bench.core.interfaces.export_pages import ORIGINS, ExportPages
from ppds_bench.kinds.genomes.schema import genomes


class GenomePages(ExportPages):
    title = "Synthetic genomes"
    one_record = "one person's genome"
    public_facts = "Population names and other facts"
    meant_to_show = (
        "which alleles\n  are common, and which go together. "
        "That can say something about a person who has some of them"
    )
    test_file = "MY_PEOPLE.vcf"

    def readme(self, manifest: Json, schema: Schema, file_format: str | None) -> list[str]:
        own = genomes(schema)
        names = "start with their population" if own.classes else "stand for nobody"
        paragraphs = [
            f"`samples.vcf` has {own.phasing} genotypes at {len(own.sites):,} sites, with one "
            f"alternative allele on each line. The people's names are new, and {names}.",
            "Every frequency has noise, so an allele may be in these samples and in no real "
            "person. Long haplotypes and kinship are not kept.",
        ]
        if own.classes:
            paragraphs.append(
                "`ppds evaluate` needs your own people's populations too. Add "
                "`data.people=FILE data.population=COLUMN` for a sheet that has them."
            )
        return paragraphs

    def facts(self, manifest: Json, schema: Schema, records: str) -> list[str]:
        own, origins = genomes(schema), manifest["origins"]
        declared = ORIGINS["public" if origins["size"] == "public" else "declared"]
        lines = [
            self.size(manifest, records),
            f"The positions and alleles of {len(own.sites):,} sites: {ORIGINS[origins['sites']]}.",
            f"That the genotypes are {own.phasing}: {ORIGINS[origins['phasing']]}.",
        ]
        if own.classes:
            lines.append(f"The populations ({', '.join(map(code_span, own.classes))}): {declared}.")
        if own.missing == "unknown":
            lines.append(
                "That no person decides the positions and reference alleles of the lines of the "
                f"holder's file: {declared}."
            )
        lines.append(
            "Whatever was done to the whole cohort before ppds read it, such as a filter on "
            "frequencies, joint calling, phasing or imputation: outside ε."
        )
        return lines

    def group_limits(self, manifest: Json) -> list[str]:
        limits = ["Relatives share alleles, so their genomes say something about a person's."]
        if (unit := manifest["privacy"]["unit"]) != RECORD:
            limits.append(
                f"Each value of {code_span(unit)} counts as one person, even if it names a family."
            )
        if manifest["origins"]["sites"] == "learnt":
            limits.append(
                "These figures do not cover a variant that only they have: enough carriers show it."
            )
        return limits
