"""Genomes as a kind of data. Each part is imported when a command first needs it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ppds_bench.core import Records, Schema
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.core.interfaces.report_layout import ReportLayout
from ppds_bench.kinds.genomes.export_pages import GenomePages
from ppds_bench.kinds.genomes.schema import HAPLOID, GenomeSchema, genomes

if TYPE_CHECKING:
    from ppds_bench.kinds.genomes.evaluator import GenomeEvaluator
    from ppds_bench.kinds.genomes.made_up import MadeUpGenomes
    from ppds_bench.kinds.genomes.reader import GenomeReader
    from ppds_bench.kinds.genomes.writer import GenomeWriter


class _GenomeReport(ReportLayout):
    headline_metrics = ("site_correlations", "allele_frequencies")
    summary_metrics = (
        "allele_frequencies",
        "site_correlations",
        "fixation_index",
        "heterozygosity",
        "r2_by_distance",
    )
    styles = {"allele_frequencies": ".4f", "fixation_index": ".4f", "r2_by_distance": ".4f"}  # noqa: RUF012
    picture_title = "Each run's samples, on their first two principal components"
    summary_note = "Each metric compares the samples with the training people."


class Genomes(Kind):
    record = "genome"
    schema_type = GenomeSchema
    default_dataset, small_dataset = "genomes805", "panel"
    report_layout = _GenomeReport()
    export_pages = GenomePages()

    @cached_property
    def reader(self) -> GenomeReader:
        from ppds_bench.kinds.genomes.reader import GenomeReader

        return GenomeReader()

    @cached_property
    def writer(self) -> GenomeWriter:
        from ppds_bench.kinds.genomes.writer import GenomeWriter

        return GenomeWriter()

    @cached_property
    def evaluator(self) -> GenomeEvaluator:
        from ppds_bench.kinds.genomes.evaluator import GenomeEvaluator

        return GenomeEvaluator()

    @cached_property
    def made_up(self) -> MadeUpGenomes:
        from ppds_bench.kinds.genomes.made_up import MadeUpGenomes

        return MadeUpGenomes()

    def modelled_records(self, records: Records, schema: Schema) -> Records:
        """A haploid call has its allele twice, and by default a missing allele is the reference.

        A call without the alternative allele is then the same as where the file has no line. That
        line may be there for one other person's sake, who must not change anyone else's record.
        """
        x = np.where(records.x == HAPLOID, records.x[:, :1], records.x)
        return replace(records, x=x.clip(0) if genomes(schema).missing == "reference" else x)
