"""What the README and the privacy sheet of an export say of a table."""

from ppds_bench.core import Json, Schema
from ppds_bench.core.escape import code_span
from ppds_bench.core.facts import RECORD
from ppds_bench.core.interfaces.export_pages import ORIGINS, ExportPages
from ppds_bench.kinds.tables.columns import OTHER, Column
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.kinds.tables.writer import format_cell

_LOAD = """\
import pandas as pd
rows = pd.read_csv("samples.csv", keep_default_na=False, na_values=[""])"""
_COLUMN_FACTS = {
    "category": {"kind": "its kind", "categories": "its categories"},
    "integer": {
        "kind": "its kind",
        "bounds": "its range",
        "special": "its frequent values",
        "missing": "its marks for missing",
    },
}
_COLUMN_FACTS["real"] = _COLUMN_FACTS["integer"] | {"decimals": "its decimals"}
_COLUMN_FACTS["date"] = _COLUMN_FACTS["integer"] | {"format": "its date format"}


class TablePages(ExportPages):
    title = "Synthetic table"
    one_record = "one row"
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
            "\n".join(f"- {code_span(column.name)}: {_values(column)}." for column in columns),
            "Real numbers beyond a column's range were clipped to it. A text that a spreadsheet "
            "would run as a formula starts with an added apostrophe.",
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
            lines.append(f"The column {code_span(column.name)} ({_values(column)}): {origin}.")
        if count := manifest["left_out"]:
            lines.append(f"Columns left out, as ids or for lack of frequent values: {count}.")
        return lines

    def group_limits(self, manifest: Json) -> list[str]:
        if manifest["origins"]["columns"] != "learnt":
            return []
        return ["These figures do not cover a value that only they have: enough rows show it."]


def _values(column: Column) -> str:
    """All that the export shows of a column, in words."""
    if not column.ordered:
        rest = f", and {code_span(OTHER)} for all the rest" if column.missing else ""
        return ", ".join(code_span(name) if name else "empty" for name in column.categories) + rest
    low, high, *special = (
        format_cell(column, value) for value in (*column.bounds, *column.special)
    )
    kinds = {"integer": "whole numbers", "real": "numbers", "date": "dates"}
    parts = [f"{kinds[column.kind]} from {low} to {high}"]
    if special:
        parts.append(f"with the frequent values {', '.join(special)}")
    if column.missing:
        marks = " or ".join(code_span(mark) if mark else "empty" for mark in column.missing)
        parts.append(f"{marks} where missing")
    return "; ".join(parts)


def _partly_declared(manifest: Json, column: Column) -> str:
    """Where each fact of a column came from, if not all of them were declared."""
    facts, rest = _COLUMN_FACTS[column.kind], ORIGINS[manifest["origins"]["columns"]]
    declared = manifest["declared"].get(column.name, ())
    if not declared:
        return rest
    given = ", ".join(text for fact, text in facts.items() if fact in declared)
    others = ", ".join(text for fact, text in facts.items() if fact not in declared)
    return f"{given}: {ORIGINS['declared']}; {others}: {rest}"
