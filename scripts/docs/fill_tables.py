"""`make docs`: write the docs' tables from the records in results/.

A table's name is that of its function, in one of the modules that are imported for theirs.
"""

from pathlib import Path

from scripts import common
from scripts.docs import (  # noqa: F401
    advice_tables,
    analysis_tables,
    audit_tables,
    benchmark_tables,
    command_tables,
    distillation_tables,
    face_tables,
    genome_tables,
    leaderboards,
    linked_tables,
    newer_method_tables,
    reference_tables,
    small_cohort_tables,
    sok_conclusion_tables,
    sok_result_tables,
    speech_tables,
    tabular_method_tables,
    text_tables,
)
from scripts.docs.markdown_tables import filled


def pages() -> list[Path]:
    return [common.ROOT / "README.md", *sorted((common.ROOT / "docs").rglob("*.md"))]


if __name__ == "__main__":
    for page in pages():
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
