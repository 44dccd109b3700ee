"""Tables as a kind of data. Each part is imported when a command first needs it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.facts import Facts
from ppds_bench.core.interfaces.kind import Draw, Kind, Sampling
from ppds_bench.core.interfaces.report_layout import ReportLayout
from ppds_bench.core.keys import key_of
from ppds_bench.core.settings import attributes
from ppds_bench.kinds.tables.schema import TableSchema, table_of

if TYPE_CHECKING:
    from ppds_bench.core.interfaces.method import ArrayState
    from ppds_bench.kinds.tables.evaluator import TableEvaluator
    from ppds_bench.kinds.tables.export_pages import TablePages
    from ppds_bench.kinds.tables.made_up import MadeUpTables
    from ppds_bench.kinds.tables.reader import TableReader
    from ppds_bench.kinds.tables.table_analyses import TableAnalyses
    from ppds_bench.kinds.tables.writer import TableWriter


class _TableReport(ReportLayout):
    headline_metrics = ("auroc", "r2", "tvd_2", "tvd_1")
    summary_metrics = ("auroc", "r2", "tvd_1", "tvd_2", "tvd_3")
    picture, picture_title = "histograms", "Each column, real and synthetic"
    plots_title = "Ties between columns"
    summary_note = (
        "AUROC and R² are of a model that trains on the synthetic rows, and predicts the target of "
        "real test rows. A k-way TVD is the mean share of rows that would have to move for the "
        "counts of k columns to be those of the training rows."
    )
    selection_note = "100 × the AUROC, or R², on the selection split."

    def settings(self, recorded: Json) -> Json:
        shown = {"data.target": recorded["dataset"]["table"]["target"]}
        if groups := recorded["data"].get("groups"):
            shown["data.groups"] = groups
        if columns := recorded["data"]["columns"]:
            shown["data.columns"] = f"schema {key_of(columns)[:6]}"
        return shown

    def has_default_samples(self, recorded: Json) -> bool:
        return bool(recorded["samples"] == recorded["dataset"]["table"]["rows"])


class Tables(Kind):
    record = "row"
    noun = "a table"
    schema_type = TableSchema
    default_dataset, small_dataset = "adult", "clinic"
    report_layout = _TableReport()

    @cached_property
    def reader(self) -> TableReader:
        from ppds_bench.kinds.tables.reader import TableReader

        return TableReader()

    @cached_property
    def writer(self) -> TableWriter:
        from ppds_bench.kinds.tables.writer import TableWriter

        return TableWriter()

    @cached_property
    def evaluator(self) -> TableEvaluator:
        from ppds_bench.kinds.tables.evaluator import TableEvaluator

        return TableEvaluator()

    @cached_property
    def made_up(self) -> MadeUpTables:
        from ppds_bench.kinds.tables.made_up import MadeUpTables

        return MadeUpTables()

    @cached_property
    def export_pages(self) -> TablePages:
        from ppds_bench.kinds.tables.export_pages import TablePages

        return TablePages()

    @cached_property
    def analyses(self) -> TableAnalyses:
        from ppds_bench.kinds.tables.table_analyses import TableAnalyses

        return TableAnalyses()

    def modelled_schema(self, schema: Schema) -> Schema:
        if not table_of(schema).rules:
            return schema
        from ppds_bench.kinds.tables.rules.derived import construction

        return TableSchema.of(construction(table_of(schema)).modelled, schema.size)

    def modelled_records(self, records: Records, schema: Schema) -> Records:
        if not table_of(schema).rules:
            return records
        from ppds_bench.kinds.tables.rules.derived import construction

        return construction(table_of(schema)).modelled_records(records)

    def generator_warnings(
        self, schema: Schema, read_state: Callable[[], ArrayState], train: Records
    ) -> list[str]:
        from ppds_bench.kinds.tables import lost_weight

        table = table_of(schema)
        return lost_weight.warnings(table, read_state(), train) if table.clipping else []

    def generator_notes(self, schema: Schema, read_state: Callable[[], ArrayState]) -> list[str]:
        from ppds_bench.kinds.tables import lost_weight

        table = table_of(schema)
        return lost_weight.readme(table, read_state()) if table.clipping else []

    def check_condition(self, where: str, schema: Schema) -> None:
        from ppds_bench.kinds.tables.rules import declaring

        declaring.condition(where, table_of(schema))

    def samples(self, draw: Draw, state: ArrayState, sampling: Sampling) -> Iterator[Records]:
        from ppds_bench.kinds.tables.sampling import samples

        return samples(draw, state, sampling)

    def dataset_key_fields(self, schema: Schema, facts: Facts | None) -> Json:
        rows = facts and facts.default_samples(of_people=False)
        return {"table": attributes(table_of(schema), "digest target task") | {"rows": rows}}
