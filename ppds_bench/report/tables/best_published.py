"""Our accuracy beside the best that has been published without public data."""

from dataclasses import replace

from ppds_bench.core.published import BestPublished
from ppds_bench.report import citations, display_names
from ppds_bench.report.published_figures import NETWORKS, authors_figures, record_for
from ppds_bench.report.runs import spelled
from ppds_bench.report.sections import Section
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables import notes
from ppds_bench.report.tables.table import LAST, Column, Content, N, Table, lead_columns, line_of


def _ahead(ours: Mean, delta: float, record: BestPublished) -> str:
    """Say whether our figure beats a record by more than its interval, at no larger a δ."""
    lead = (ours.value or 0) - record.accuracy
    if ours.half is not None and abs(lead) <= ours.half:
        return "within the interval"
    if lead <= 0:
        return "no"
    if delta > record.delta:
        return "only at a larger δ"
    return "unknown: one fit" if ours.half is None else "yes"


def _source_note(record: BestPublished) -> str:
    keys = citations.keys_for(f"{record.method}, {record.source}")
    cited = f"; cite {', '.join(keys)}" if keys else ""
    return (
        f"{record.method}: {record.classifier}, δ = {spelled(record.delta)}, "
        f"from {record.source}{cited}."
    )


def against_best_published(section: Section) -> Table:
    """Return the table of our accuracy beside the best published one."""
    records = {row: record for row in section.rows if (record := record_for(row))}
    lines = []
    for row, record in records.items():
        delta = row.variant.budget.delta
        for name in NETWORKS:
            if not (ours := replace(row.accuracy[name], best=False)).n:
                continue
            cells: list[Content] = [
                ours.n,
                ours,
                display_names.scorer_heading(name),
                record.accuracy,
                record.method,
                record.classifier,
                record.delta,
                "yes" if delta <= record.delta else "no",
                record.source,
                _ahead(ours, delta, record),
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
            Column("published_classifier", ""),
            Column("published_delta", "", "number"),
            Column("same_delta", ""),
            Column("source", ""),
            Column("ahead", "Is ours ahead?"),
        ],
        lines,
        [
            notes.ACCURACY,
            *notes.of_rows(records, lines),
            "The published figures use no public data, and other classifiers than ours. We have "
            "no intervals for them. Ours is ahead only if its whole interval is above, at a δ "
            "that is no larger.",
            *dict.fromkeys(map(_source_note, records.values())),
        ],
    )


def against_authors(section: Section) -> Table:
    """Return the table of our accuracy beside the authors', for methods that the SoK lacks."""
    lines, rows = [], []
    for row in section.rows:
        for name, figure, source in authors_figures(row):
            ours = replace(row.accuracy[name], best=False)
            cells: list[Content] = [
                ours.n,
                display_names.scorer_heading(name),
                ours,
                figure,
                source,
            ]
            lines.append(line_of(row, cells, ours.n))
            rows.append(row)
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
            notes.of_reproduction(rows),
            notes.ACCURACY,
            *notes.of_rows(rows, lines),
            "The published figures are of the authors' networks, classifiers, δ and accounting.",
        ],
    )
