"""What the README and the privacy sheet of an export say of texts."""

from ppds_bench.core import Json, Schema
from ppds_bench.core.escape import code_span
from ppds_bench.core.interfaces.export_pages import ORIGINS, ExportPages
from ppds_bench.kinds.text.schema import text_schema

_LOAD = """\
import pandas as pd
texts = pd.read_csv("samples.csv", keep_default_na=False, dtype=str)"""


class TextPages(ExportPages):
    title = "Synthetic texts"
    one_record = "one text"
    public_facts = "Column names and other facts"
    meant_to_show = (
        "which words\n  are common, and in which class. "
        "That can say something about a person in such a class"
    )
    test_file = "MY_TEXTS.csv"

    def readme(self, manifest: Json, schema: Schema, file_format: str | None) -> list[str]:
        own = text_schema(schema)
        labels = f", and {code_span(own.target)} their labels" if own.target else ""
        return [
            f"```python\n{_LOAD}\n```",
            "## Texts",
            f"The column {code_span(own.text)} has the texts{labels}. Nobody wrote them, and what "
            "they say need not be true or make sense. A word that few real texts hold is very "
            "unlikely to appear, and a word's presence does not show that anybody wrote it.",
            "A text that a spreadsheet would run as a formula or command, such as `=1+1`, starts "
            "with an added apostrophe.",
        ]

    def facts(self, manifest: Json, schema: Schema, records: str) -> list[str]:
        own = text_schema(schema)
        columns = " and ".join(code_span(name) for name in (own.text, own.target) if name)
        lines = [
            f"The name of each column ({columns}): taken as public, outside ε.",
            self.size(manifest, records),
        ]
        if own.classes:
            classes = ", ".join(map(code_span, own.classes))
            lines.append(f"The classes ({classes}): {ORIGINS[manifest['origins']['classes']]}.")
        return lines

    def group_limits(self, manifest: Json) -> list[str]:
        if manifest["origins"]["classes"] != "learnt":
            return []
        return ["The table does not cover a class name that only they have: enough texts show it."]
