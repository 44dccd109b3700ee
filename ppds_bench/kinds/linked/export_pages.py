"""What the README and the privacy sheet of an export say of linked tables."""

from ppds_bench.core import Json, Schema
from ppds_bench.core.escape import code_span
from ppds_bench.core.interfaces.export_pages import ORIGINS, ExportPages
from ppds_bench.kinds.linked.people import MOST_ROWS
from ppds_bench.kinds.linked.schema import linked
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.export_pages import values_in_words


class LinkedPages(ExportPages):
    title = "Synthetic linked tables"
    public_facts = "Table names, column names and other facts"
    meant_to_show = (
        "which values\n  are common, which go together, and which follow each other. "
        "That can say something about a person who has some of them"
    )

    def readme(self, manifest: Json, schema: Schema, file_format: str | None) -> list[str]:
        tree = linked(schema).tree
        where = (
            "`samples.csv` has all rows."
            if tree.header
            else "`samples/` has a file for each table."
        )
        paragraphs = [f"{where} Keys are new, and stand for nobody. Every row has its parent."]
        for table in tree.tables:
            lines = [f"- {code_span(c.name)}: {values_in_words(c)}." for c in table.columns]
            lines += [f"- Every row obeys {code_span(str(rule))}." for rule in table.rules]
            paragraphs += [f"## {code_span(table.name)}", _place(tree, table), "\n".join(lines)]
        return [
            *filter(None, paragraphs),
            "A row follows from its parent, its parent's summary and the row before it. Longer "
            "patterns in time are not kept, nor is the timing of one table against another.",
        ]

    def facts(self, manifest: Json, schema: Schema, records: str) -> list[str]:
        tree, origins = linked(schema).tree, manifest["origins"]
        plain = "public" if origins["columns"] == "public" else "declared"
        lines = [
            "The names of the tables and their columns, and how they are linked and ordered: taken "
            "as public, outside ε.",
            self.size(manifest, records),
            f"At most {MOST_ROWS:,} of a person's rows in each table were used.",
        ]
        if tree.header:
            origin = ORIGINS[origins.get("constant", plain)]
            lines.append(f"Which columns are the same in all of a person's rows: {origin}.")
        for table in tree.tables:
            for column in table.columns:
                is_learnt = [table.name, column.name] in manifest["undeclared"]
                origin = f"as far as it was not declared, {ORIGINS[origins['columns']]}"
                name = code_span(f"{table.name}.{column.name}")
                lines.append(
                    f"The column {name} ({values_in_words(column)}): "
                    f"{origin if is_learnt else ORIGINS[plain]}."
                )
            lines += [f"The rule {code_span(str(rule))}: {ORIGINS[plain]}." for rule in table.rules]
        if count := manifest["left_out"]:
            lines.append(f"Columns left out, as ids or for lack of frequent values: {count}.")
        return lines

    def group_limits(self, manifest: Json) -> list[str]:
        key = code_span(manifest["tree"]["tables"][0]["key"])
        limits = [f"Each value of {key} counts as one person, even if it names a trip or a stay."]
        if manifest["origins"]["columns"] == "learnt":
            limits.append(
                "These figures do not cover a value that only they have: enough rows show it."
            )
        return limits


def _place(tree: Tree, table: LinkedTable) -> str:
    if table.parent < 0:
        return f"One for each person, who is named by {code_span(table.key or '')}."
    link, parent = code_span(table.link or ""), code_span(tree.tables[table.parent].name)
    order = f", in the order of {code_span(table.order)}" if table.order else ""
    return f"Each row belongs to the row of {parent} that {link} names{order}."
