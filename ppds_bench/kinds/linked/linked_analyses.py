"""The declared regressions of linked tables: those of a table with a row for each person."""

from collections.abc import Mapping
from pathlib import Path

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.facts import Facts
from ppds_bench.core.interfaces.analyses import Analyses
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.linked.facts import LinkedFacts
from ppds_bench.kinds.linked.schema import linked
from ppds_bench.kinds.linked.tree import Has
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.facts import TableFacts
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.kinds.tables.table_analyses import TableAnalyses

_FLAT = TableAnalyses()


def _flat(schema: Schema) -> TableSchema:
    return TableSchema.of(linked(schema).tree.analysis_table, schema.size)


class LinkedAnalyses(Analyses):
    def models(self, schema: Schema) -> dict[str, str]:
        return _FLAT.models(_flat(schema))

    def of_generator(self, schema: Schema, state: ArrayState) -> Json:
        return _FLAT.of_generator(_flat(schema), state)

    def of_records(self, schema: Schema, records: Records) -> Json:
        values = linked(schema).tree.analysis_values(linked(schema).tables(records))
        return _FLAT.of_records(_flat(schema), Records(values))

    def warnings(self, schema: Schema, measured: bool) -> list[str]:
        found = _FLAT.warnings(_flat(schema), measured)
        return [line.replace("method=aim", "method=linked_aim") for line in found]

    def oversampling(self, schema: Schema, count: int) -> str | None:
        warning = _FLAT.oversampling(_flat(schema), count)
        return warning and warning.replace(" rows are ", " people are ", 1)

    def write(self, schema: Schema, state: ArrayState, folder: Path) -> dict[str, str]:
        return _FLAT.write(_flat(schema), state, folder)

    def readme(self, schema: Schema, files: Mapping[str, str]) -> list[str]:
        return _FLAT.readme(_flat(schema), files)

    def widths(self, facts: Facts, size: int, multipliers: Mapping[str, float]) -> Json:
        assert isinstance(facts, LinkedFacts)
        public = facts.public_part()
        root, used = public.tree.tables[0], public.tree.analysis_table.analyses
        names = list(dict.fromkeys(name for analysis in used for name in analysis.columns))
        flags = [Column(name, "integer", bounds=(0, 1)) for name in names if Has.parsed(name)]
        known = [c for c in root.columns if (root.name, c.name) not in facts.undeclared] + flags
        unknown = tuple(name for name in names if name not in [column.name for column in known])
        flat = TableFacts(
            size=size, origins=(), table=Table(tuple(known), analyses=used), undeclared=unknown
        )
        return _FLAT.widths(flat, size, multipliers)
