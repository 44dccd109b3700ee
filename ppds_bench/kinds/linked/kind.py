"""Linked tables as a kind of data. Each part is imported when a command first needs it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ppds_bench.core import Json, Records
from ppds_bench.core.interfaces.kind import Draw, Kind, Sampling
from ppds_bench.core.interfaces.report_layout import ReportLayout
from ppds_bench.kinds.linked.schema import LinkedSchema, linked

if TYPE_CHECKING:
    from ppds_bench.core.interfaces.method import ArrayState
    from ppds_bench.kinds.linked.evaluator import LinkedEvaluator
    from ppds_bench.kinds.linked.export_pages import LinkedPages
    from ppds_bench.kinds.linked.linked_analyses import LinkedAnalyses
    from ppds_bench.kinds.linked.made_up import MadeUpPeople
    from ppds_bench.kinds.linked.reader import LinkedReader
    from ppds_bench.kinds.linked.writer import LinkedWriter


class _LinkedReport(ReportLayout):
    headline_metrics = ("parent_child", "tvd_1")
    summary_metrics = ("auroc", "r2", "tvd_1", "children", "parent_child", "transitions", "trips")
    picture, picture_title = "trajectories", "Values over time, real and synthetic"
    plots_title = "Survival and density"
    summary_note = (
        "A TVD is the share of rows that would have to move for some counts to be those of the "
        "training people: of single columns, of the rows of a parent, of a parent's column with a "
        "child's, or of one row's value with the next's."
    )
    selection_note = "100 × the AUROC, or R², on the selection split."

    def settings(self, recorded: Json) -> Json:
        return {"data.target": recorded["data"]["target"]}


class Linked(Kind):
    record = "person"
    noun = "linked tables"
    persons_records = "rows"
    builds_on = "tables"
    schema_type = LinkedSchema
    default_dataset, small_dataset = "nafld", "visits"
    report_layout = _LinkedReport()

    @property
    def records(self) -> str:
        return "people"

    @cached_property
    def reader(self) -> LinkedReader:
        from ppds_bench.kinds.linked.reader import LinkedReader

        return LinkedReader()

    @cached_property
    def writer(self) -> LinkedWriter:
        from ppds_bench.kinds.linked.writer import LinkedWriter

        return LinkedWriter()

    @cached_property
    def evaluator(self) -> LinkedEvaluator:
        from ppds_bench.kinds.linked.evaluator import LinkedEvaluator

        return LinkedEvaluator()

    @cached_property
    def made_up(self) -> MadeUpPeople:
        from ppds_bench.kinds.linked.made_up import MadeUpPeople

        return MadeUpPeople()

    @cached_property
    def export_pages(self) -> LinkedPages:
        from ppds_bench.kinds.linked.export_pages import LinkedPages

        return LinkedPages()

    @cached_property
    def analyses(self) -> LinkedAnalyses:
        from ppds_bench.kinds.linked.linked_analyses import LinkedAnalyses

        return LinkedAnalyses()

    def samples(self, draw: Draw, state: ArrayState, sampling: Sampling) -> Iterator[Records]:
        schema = linked(draw.schema)
        if sampling.real_data or not any(table.rules for table in schema.tree.tables):
            yield from draw(state)
            return
        from ppds_bench.kinds.linked import rules

        random, left, seed = np.random.default_rng([sampling.seed, *b"rules"]), sampling.count, None
        while left:  # A person whose own row cannot be mended is drawn again.
            for batch in draw(state, max(left, rules.FEWEST_PEOPLE), seed):
                people = rules.obeying(schema.tree, schema.tables(batch), random).packed()[:left]
                left -= len(people)
                yield people
            seed = int(random.integers(2**32))
