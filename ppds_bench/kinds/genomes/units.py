"""The people of one VCF file, grouped into units of privacy."""

from pathlib import Path

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.facts import Facts
from ppds_bench.data.user_data import Rows, Units, hashed
from ppds_bench.kinds.genomes import sample_sheet, vcf
from ppds_bench.kinds.genomes.options import GenomeOptions
from ppds_bench.kinds.genomes.schema import HAPLOID, genomes


class GenomeUnits(Units):
    """A person is hashed by name: which variants a file has depends on the others in it."""

    def __init__(self, path: Path, options: GenomeOptions) -> None:
        self.cohort = vcf.read(path, options.sites)
        people, sheet = self.cohort.people, Path(options.people or "")
        populations = [""] * len(people)
        if options.population:
            populations = sample_sheet.column(sheet, options.population, people)
        elif options.populations:
            populations = [name.rpartition("_")[0] for name in people]
        if options.populations:
            names, self.labels = np.unique(populations, return_inverse=True)
            self.names = names.tolist()
        units = hashed(sample_sheet.units(sheet, options.unit, people)) if options.unit else None
        super().__init__(hashed(people), units, hashed(populations), distinct=False)

    def records(self, rows: Rows, facts: Facts) -> Records:
        """A person whose population is none of the declared ones is left out.

        At a site that the file lacks, everyone has the reference allele.
        """
        rows, sites = self.among(rows, facts.classes), genomes(facts.schema).sites
        places = {name: place for place, name in enumerate(self.cohort.variants)}
        found = np.array([places.get(name, -1) for name in sites])
        calls = self.cohort.calls[rows]
        x = np.zeros((len(rows), 2, len(sites)), np.int8)
        x[(calls[:, 1] == HAPLOID).all(1) & bool(places), 1] = HAPLOID
        x[:, :, found >= 0] = calls[:, :, found[found >= 0]]
        labels = self.indices(rows, facts.classes) if facts.classes else None
        return Records(x, labels, self.units(rows) if self.has_people else None)

    def _form(self) -> object:
        return self.cohort.people, self.cohort.content

    @property
    def content_digest(self) -> str:
        return self.cohort.content
