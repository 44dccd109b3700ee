"""A table's declared regressions, as runs, exports and `ppds budget` meet them."""

from collections.abc import Mapping
from pathlib import Path

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.facts import Facts
from ppds_bench.core.interfaces.analyses import Analyses
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.tables.analyses import files, intervals, readme, terms
from ppds_bench.kinds.tables.analyses.draws import RELEASE, Draws
from ppds_bench.kinds.tables.facts import TableFacts
from ppds_bench.kinds.tables.schema import table_of

_FOR_INTERVALS = (
    "For intervals, give a table with one row for each person, or linked tables, whose analyses "
    "have one row for each person."
)
_NOT_MEASURED = (
    "This method does not measure the declared analyses, so their estimates may be biased, and "
    "have no intervals. Use method=aim."
)


class TableAnalyses(Analyses):
    def models(self, schema: Schema) -> dict[str, str]:
        analyses = terms.analysed_part(table_of(schema)).analyses
        return {analysis.name: analysis.model for analysis in analyses}

    def of_generator(self, schema: Schema, state: ArrayState) -> Json:
        part = terms.analysed_part(table_of(schema))
        if not (draws := Draws.of(state, part)):
            return {}
        return {r.analysis.name: intervals.with_noise(r, draws) for r in terms.regressions(part)}

    def of_records(self, schema: Schema, records: Records) -> Json:
        regressions = terms.regressions(table_of(schema))
        return {each.analysis.name: intervals.usual(each, records.x) for each in regressions}

    def missing_intervals(self, schema: Schema) -> str | None:
        return readme.SEVERAL_ROWS if table_of(schema).rows_per_person > 1 else None

    def warnings(self, schema: Schema, measured: bool) -> list[str]:
        table = table_of(schema)
        found = [
            f"The analysis {name!r} is left out: {reason}. Declare its columns with --schema."
            for name, reason in terms.problems(table).items()
        ]
        if not terms.regressions(table):
            return found
        if not measured:
            return [*found, _NOT_MEASURED]
        if reason := self.missing_intervals(schema):
            found.append(f"{reason} {_FOR_INTERVALS}")
        return found

    def oversampling(self, schema: Schema, count: int) -> str | None:
        if count <= schema.size * table_of(schema).rows_per_person:
            return None
        return (
            f"{count:,} rows are more than the model learnt from. More rows add no information: "
            "they only make a usual interval or p-value, which is already too narrow, narrower."
        )

    def write(self, schema: Schema, state: ArrayState, folder: Path) -> dict[str, str]:
        part = terms.analysed_part(table_of(schema))
        draws = Draws.of(state, part)
        return files.write(draws, part, folder) if draws else {}

    def readme(self, schema: Schema, files: Mapping[str, str]) -> list[str]:
        return readme.paragraphs(table_of(schema), files)

    def widths(self, facts: Facts, size: int, multipliers: Mapping[str, float]) -> Json:
        assert isinstance(facts, TableFacts)
        table = facts.schema.table
        if RELEASE not in multipliers or table.rows_per_person > 1:
            return {}
        from ppds_bench.kinds.tables.methods import analysis_forecast  # It starts numba.

        part = analysis_forecast.made_up_columns(table, facts.undeclared)
        return analysis_forecast.widths(part, size, multipliers[RELEASE])
