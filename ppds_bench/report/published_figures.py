"""Which published figures stand beside a row, other than the SoK's."""

from collections.abc import Iterable, Iterator

from ppds_bench.core.published import BestPublished, best_published_result, of_authors
from ppds_bench.core.sok import CNN, RESNETS
from ppds_bench.report.rows import Row

NETWORKS = (CNN, *RESNETS)
"""The classifiers that stand beside a published record."""


def _comparable(row: Row) -> bool:
    """Whether a row has an accounted ε on all of a built-in dataset, as published figures do."""
    variant = row.variant
    return (
        bool(row.comparison_group) and variant.budget.fraction == 1 and not variant.dataset.digest
    )


def record_for(row: Row) -> BestPublished | None:
    """Return the best published result that a row is compared with, if there is one."""
    if not _comparable(row) or row.variant.baseline or row.public_data:
        return None
    if not any(row.accuracy[name].n for name in NETWORKS):
        return None
    return best_published_result(row.variant.dataset.name, row.variant.budget.eps)


def authors_figures(row: Row) -> list[tuple[str, float, str]]:
    """Return the classifier, figure and source of each of its authors' results that a row has."""
    if not _comparable(row):
        return []
    figures = of_authors(row.variant.method, row.variant.dataset.name, row.variant.budget.eps)
    return [figure for figure in figures if row.accuracy[figure[0]].n]


def sources(rows: Iterable[Row]) -> Iterator[str]:
    """Yield the method and the source of each published figure that stands beside these rows."""
    for row in rows:
        if record := record_for(row):
            yield f"{record.method}, {record.source}"
        yield from (source for _, _, source in authors_figures(row))
