"""What the README and the privacy sheet of an export say of a table."""

from ppds_bench.core import Json, Schema
from ppds_bench.core.escape import code_span
from ppds_bench.core.facts import RECORD
from ppds_bench.core.interfaces.export_pages import ORIGINS, ExportPages
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.schema import table_of

_LOAD = """\
import pandas as pd
rows = pd.read_csv("samples.csv", keep_default_na=False, na_values=[""])"""
COLUMN_FACTS = {
    "kind": "its kind",
    "categories": "its categories",
    "bounds": "its range",
    "special": "its frequent values",
    "missing": "its marks for missing",
    "decimals": "its decimals",
    "format": "its format",
    "marks": "its other marks",
    "values": "its values",
    "digits": "its digits",
    "log_from": "its bins",
    "weekdays": "its weekdays",
    "hours": "its hours",
    "months": "its months",
    "day_of_month": "its day of the month",
    "labels": "its value labels",
}


class TablePages(ExportPages):
    title = "Synthetic table"
    one_record = "one row"
    public_facts = "Column names and other facts"
    meant_to_show = (
        "which values\n  are common, and which go together. "
        "That can say something about a person who has some of them"
    )
    test_file = "MY_ROWS.csv"

    def readme(self, manifest: Json, schema: Schema, file_format: str | None) -> list[str]:
        columns = table_of(schema).columns
        return [
            f"```python\n{_LOAD}\n```",
            "## Columns",
            "\n".join(
                f"- {code_span(column.name)}: {values_in_words(column)}." for column in columns
            ),
            "Real numbers beyond a column's range were clipped to it. Values that too few real "
            "rows hold are absent, so a column with one value here may have rare others.",
            *_rules(table_of(schema)),
            "`samples.csv` is for programs. Only a text that a spreadsheet would run as a formula "
            "or command, such as `=1+1`, starts with an added apostrophe. A spreadsheet may still "
            "show `+ve` as an error, or drop the zeros of `007`. For a spreadsheet, draw an .xlsx "
            "file, in which text stays text.",
        ]

    def facts(self, manifest: Json, schema: Schema, records: str) -> list[str]:
        table, origins = table_of(schema), manifest["origins"]
        plain = "public" if origins["columns"] == "public" else "declared"
        lines = [
            "The names of these columns, their order and the target: taken as public, outside ε.",
            self.size(manifest, records),
        ]
        if manifest["privacy"]["unit"] != RECORD:
            lines.append(
                f"Most of them have at most {table.rows_per_person} rows: "
                f"{ORIGINS[origins.get('rows_per_person', plain)]}."
            )
        for column in table.columns:
            origin = ORIGINS[plain]
            if column.name in manifest["undeclared"]:
                origin = _partly_declared(manifest, column)
            lines.append(
                f"The column {code_span(column.name)} ({values_in_words(column)}): {origin}."
            )
        if any(column.file_type for column in table.columns):
            lines.append(
                "The type that the input file declares for each column, with the order of an "
                "ordered one: taken as public, outside ε."
            )
        lines += [f"The rule {code_span(str(rule))}: {ORIGINS[plain]}." for rule in table.rules]
        if count := manifest["left_out"]:
            lines.append(f"Columns left out, as ids or for lack of frequent values: {count}.")
        return lines

    def group_limits(self, manifest: Json) -> list[str]:
        if manifest["origins"]["columns"] != "learnt":
            return []
        return ["These figures do not cover a value that only they have: enough rows show it."]


def _rules(table: Table) -> list[str]:
    if not table.rules:
        return []
    return [
        "Every row of the samples obeys these rules, which the data holder declared. "
        "A comparison with a missing value breaks no rule.",
        "\n".join(f"- {code_span(str(rule))}" for rule in table.rules),
    ]


def values_in_words(column: Column) -> str:
    """All that the export shows of a column, in words."""
    parts = [typed(column).description()]
    if column.shares:
        parts.append("with the noised share of each value")
    if column.labels:
        pairs = (f"{code_span(code)} means {code_span(label)}" for code, label in column.labels)
        parts.append(", ".join(pairs))
    if column.file_type:
        parts.append(f"of the type {code_span(column.file_type)}")
    return "; ".join(parts)


def _partly_declared(manifest: Json, column: Column) -> str:
    """Where each fact of a column came from, if not all of them were declared."""
    rest, declared = ORIGINS[manifest["origins"]["columns"]], manifest["declared"].get(column.name)
    if not declared:
        return rest
    spec = typed(column).declared()
    learnt = [fact for fact in COLUMN_FACTS if getattr(spec, fact) is not None]
    given = ", ".join(COLUMN_FACTS[fact] for fact in declared)
    others = ", ".join(COLUMN_FACTS[fact] for fact in learnt if fact not in declared)
    return f"{given}: {ORIGINS['declared']}; {others or 'all else'}: {rest}"
