"""Reads a user's VCF files, and drafts and learns their facts."""

import hashlib
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.facts import Origin
from ppds_bench.core.settings import attributes
from ppds_bench.data.reader import ExternalSamples, FactInputs, Reader, learnt_size
from ppds_bench.data.schema_file import Draft
from ppds_bench.data.user_data import UserData
from ppds_bench.kinds.genomes import fact_learning, vcf
from ppds_bench.kinds.genomes.options import GenomeFields, GenomeOptions
from ppds_bench.kinds.genomes.schema import (
    PLACEHOLDER_SITES,
    UNKNOWN,
    GenomeFacts,
    GenomeSchema,
    genomes,
)
from ppds_bench.kinds.genomes.sites import is_left_aligned
from ppds_bench.kinds.genomes.units import GenomeUnits
from ppds_bench.privacy.fact_queries import RARE, FactNoise, Queries

GenomeData = UserData[GenomeUnits]
Learning = FactInputs[GenomeOptions, GenomeFacts]
_DECLARE = "If the panel is public, declare it: data.sites=FILE"


class GenomeReader(Reader[GenomeOptions, GenomeFacts]):
    options_type = GenomeOptions
    facts_type = GenomeFacts
    schema_fields = GenomeFields
    unit_help = "COLUMN with data.people=FILE, a sample sheet that names each person's family"

    def owns(self, path: Path) -> bool:
        return path.name.lower().endswith(vcf.ENDINGS)

    def read(self, path: Path, options: GenomeOptions) -> GenomeUnits:
        return GenomeUnits(path, options)

    def other_files(self, options: GenomeOptions) -> list[Path]:
        return [Path(options.people)] if options.people else []

    def declared_schema(self, options: GenomeOptions) -> GenomeSchema:
        return GenomeSchema.of(
            options.sites or PLACEHOLDER_SITES,
            populations=options.populations or (),
            phasing=options.phasing or "unphased",
            missing=options.missing or "reference",
        )

    def built_in(
        self, name: str, fields: Json, options: GenomeOptions
    ) -> tuple[Schema, GenomeOptions]:
        if options != GenomeOptions():
            raise UsageError("data.* and --schema are for your own data. Name them with --train.")
        return pkgutil.resolve_name(fields["schema"]), options

    def exact_facts(
        self, data: GenomeData, options: GenomeOptions, private: bool, report: Callable[[str], None]
    ) -> GenomeFacts:
        facts, part = super().exact_facts(data, options, private, report), data.train
        origins: dict[str, Origin] = dict(facts.origins) | {
            "sites": "declared" if options.sites else "read",
            "phasing": "declared" if options.phasing else "read",
        }
        rows = part.among(part.rows, facts.classes)
        if not options.count:
            units = len(part.one_per_unit(rows))
            facts = replace(facts, size=max(round(units * data.training_share(options)), 1))
        phasing = options.phasing or fact_learning.voted_phasing(part, rows, Queries())
        sites = options.sites or fact_learning.common_sites(part, rows)
        if not len(rows):
            report("Nobody is of data.populations. Check data.people and data.population.")
        elif not sites:
            report(f"No variant has {RARE} carriers. {_DECLARE}.")
        elif not part.cohort.variants:
            report("The file has none of data.sites. Are both of one reference genome?")
        return replace(facts, origins=tuple(origins.items()), phasing=phasing).with_sites(sites)

    def learn_facts(self, learning: Learning, queries: Queries) -> tuple[GenomeFacts, str | None]:
        data, part, facts = learning.data, learning.data.train, learning.declared
        rows = part.among(learning.rows, facts.classes)
        units = len(part.one_per_unit(rows))
        size = learnt_size(data, units, learning.options, learning.fraction, queries)
        facts = replace(facts, size=size)
        if not learning.options.phasing:
            facts = replace(facts, phasing=fact_learning.voted_phasing(part, rows, queries))
        if learning.options.sites:
            return facts, None
        sites = fact_learning.learnt_sites(part, rows, facts.size * learning.fraction, queries)
        return facts.with_sites(sites), None if sites else f"no site showed. {_DECLARE}"

    def noise_warnings(
        self, learning: Learning, seen: GenomeFacts, likely: GenomeFacts, noise: FactNoise
    ) -> list[str]:
        found = super().noise_warnings(learning, seen, likely, noise)
        start = f"At eps={noise.eps:g}, noise will probably lose"
        if lost := len(set(seen.sites) - set(likely.sites)):
            found.append(f"{start} {lost:,} of {len(seen.sites):,} sites. {_DECLARE}")
        if likely.phasing != seen.phasing:
            found.append(f"{start} the phasing. Declare it: data.phasing={seen.phasing}")
        return found

    def notes(self, data: GenomeData, facts: GenomeFacts) -> list[str]:
        part, cohort = data.train, data.train.cohort
        lines = [f"Read {len(cohort.people):,} people at {len(cohort.variants):,} sites."]
        if lacking := len(set(facts.sites) - {*cohort.variants, *PLACEHOLDER_SITES}):
            lines.append(f"Declared sites that the file lacks, so nobody carries: {lacking:,}.")
            lines.append("Lines that a filter on the cohort's frequencies dropped are outside ε.")
        if shifted := sum(not is_left_aligned(name) for name in facts.sites):
            lines.append(f"Indels that are not left-aligned: {shifted:,}. Run `bcftools norm`.")
        if others := len(part.rows) - len(part.among(part.rows, facts.classes)):
            lines.append(f"People left out, of no declared population: {others:,}.")
        if missing := sum(np.count_nonzero(calls == UNKNOWN) for calls in cohort.calls):
            share = f"{missing / cohort.calls.size:.2%} of the alleles are missing"
            lines.append(f"{share}, and count as {facts.missing}: see data.missing.")
        return lines

    def draft(self, data: GenomeData, options: GenomeOptions, facts: GenomeFacts) -> Draft:
        """It lists no site: those of a cohort are no public knowledge."""
        draft = super().draft(data, options, facts)
        remarks = {
            "phasing": "phased, unphased or haploid",
            "missing": "what a missing allele counts as",
            "people": "the sample sheet",
            "population": "its column of populations",
            "populations": "their names",
            "sites": "the public sites; or the name of a file that lists them",
        }
        typed = {name: value for name in remarks if (value := getattr(options, name))}
        return Draft(
            draft.facts | {"phasing": facts.phasing, "sites": "FILE"} | typed,
            draft.remarks | remarks,
            set(typed),
            draft.notes,
        )

    def as_settings(self, schema: Schema, has_train: bool) -> Json:
        return attributes(schema, "sites phasing missing") | {"populations": schema.classes}

    def read_samples(
        self, samples: ExternalSamples, schema: Schema, options: GenomeOptions, from_user: bool
    ) -> tuple[Schema, Records, list[str]]:
        """Where no sites were declared, only those that the samples have are compared."""
        own, path = genomes(schema), samples.path()
        part = self.read(path, GenomeOptions(sites=own.sites, populations=own.classes or None))
        present = set(part.cohort.variants)
        if not present:
            raise UsageError(f"{path} has none of the real data's sites, such as {own.sites[0]}.")
        if len(part.among(part.rows, own.classes)) < len(part.rows):
            raise UsageError(
                f"In {path}, start each person's name with their population: {own.classes[0]}_1."
            )
        facts = GenomeFacts(**vars(own), origins=())
        if from_user and not options.sites:
            facts = facts.with_sites(tuple(name for name in own.sites if name in present))
        notes = [f"{len(part.rows):,} people at {len(present):,} of {len(own.sites):,} sites"]
        if len(present) < len(facts.sites):
            notes.append("the reference allele at the others")
        return facts.schema, part.records(part.rows, facts), notes

    def copies(self, samples: Records, train: Records, test: Records) -> int:
        of_test = _hashes(test)
        of_train = of_test if train is test else _hashes(train)
        return super().copies(_hashes(samples), of_train, of_test)


def _hashes(records: Records) -> Records:
    """A few numbers for each person, which equal people share."""
    digests = b"".join(hashlib.sha256(calls.tobytes()).digest() for calls in records.x)
    return Records(np.frombuffer(digests, np.uint32).reshape(-1, 8))
