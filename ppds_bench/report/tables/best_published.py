"""Our accuracy beside the best that has been published without public data."""

from dataclasses import replace

from ppds_bench.core.published import best_published_result, of_authors
from ppds_bench.core.sok import CNN, RESNET
from ppds_bench.report import display_names
from ppds_bench.report.rows import Row
from ppds_bench.report.sections import Section
from ppds_bench.report.tables import accuracy
from ppds_bench.report.tables.table import LAST, Column, Content, N, Table, lead_columns, line_of


def _rows_on_built_in_data(section: Section) -> list[Row]:
    """Return the section's rows, or none for the user's data, which has no published figures."""
    return [] if section.dataset.digest else section.rows


def against_best_published(section: Section) -> Table:
    """Return the table of our accuracy beside the best published one."""
    lines = []
    for row in _rows_on_built_in_data(section):
        budget = row.variant.budget
        record = best_published_result(section.dataset.name, budget.eps)
        if (
            not (record and row.comparison_group and budget.fraction == 1)
            or row.variant.baseline
            or row.public_data
        ):
            continue
        for name in (CNN, RESNET):
            if not row.accuracy[name].n:
                continue
            ours = replace(row.accuracy[name], best=False)
            cells: list[Content] = [
                ours.n,
                ours,
                display_names.scorer_heading(name),
                record.accuracy,
                record.method,
                record.classifier,
                record.delta,
                "yes" if budget.delta <= record.delta else "no",
                record.source,
            ]
            lines.append(line_of(row, cells, ours.n))
    return Table(
        f"{section.slug}-records",
        "Against the best published accuracy",
        [
            *lead_columns(budget=True),
            N,
            Column("accuracy", "Ours", "mean"),
            Column("classifier", "Our classifier"),
            Column("published", "Published", "number"),
            Column("published_method", "Its method"),
            Column("published_classifier", "Its classifier"),
            Column("published_delta", "Its δ", "number", "g", lower=True),
            Column("same_delta", "Our δ is as small"),
            Column("source", "Source", place=LAST),
        ],
        lines,
        [
            accuracy.ACCURACY,
            accuracy.MEANS,
            "The published figures use no public data, and other classifiers than ours.",
        ],
    )


def against_authors(section: Section) -> Table:
    """Return the table of our accuracy beside the authors', for methods that the SoK lacks."""
    lines = []
    for row in _rows_on_built_in_data(section):
        variant = row.variant
        if not row.comparison_group or variant.budget.fraction != 1:
            continue
        for name, figure, source in of_authors(
            variant.method, section.dataset.name, variant.budget.eps
        ):
            if (ours := replace(row.accuracy[name], best=False)).n:
                lines.append(
                    line_of(
                        row,
                        [ours.n, display_names.scorer_heading(name), ours, figure, source],
                        ours.n,
                    )
                )
    return Table(
        f"{section.slug}-authors",
        "Against each method's published accuracy",
        [
            *lead_columns(budget=True),
            N,
            Column("classifier", "Classifier"),
            Column("accuracy", "Ours", "mean"),
            Column("published", "Published", "number"),
            Column("source", "Source", place=LAST),
        ],
        lines,
        [
            accuracy.ACCURACY,
            accuracy.MEANS,
            "The published figures are of the authors' networks, classifiers and accounting.",
        ],
    )
