"""Reads the `analyses` of a schema file. docs/table-analyses.md describes the fields."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Annotated

import pydantic

from ppds_bench.core import Json, UsageError
from ppds_bench.core.influence import Model
from ppds_bench.data.sheets import find_column
from ppds_bench.kinds.tables.columns import Analysis

MOST_ANALYSES, MOST_TERM_COLUMNS = 10, 12
_EXAMPLE = "{model: cox, outcome: days, event: died, terms: [treat, age]}"


class _Analysis(pydantic.BaseModel, extra="forbid"):
    model: Annotated[Model, pydantic.BeforeValidator(lambda given: str(given).lower())]
    outcome: str
    terms: tuple[str, ...] | str
    event: str | None = None


def read(source: object, declared: Mapping[str, object]) -> list[Json]:
    """Validate the analyses of a schema file, and return the fields of each `Analysis`."""
    if len(declared) > MOST_ANALYSES:
        raise UsageError(f"{source} has {len(declared)} analyses. Keep at most {MOST_ANALYSES}.")
    analyses = []
    for name, fields in declared.items():
        try:
            analyses.append(asdict(_analysis(name, fields)))
        except ValueError as error:
            raise UsageError(f"Cannot read {source}, analysis {name!r}: {error}.") from None
    return analyses


def _analysis(name: str, fields: object) -> Analysis:
    if not isinstance(fields, dict):
        raise ValueError(f"write it as {_EXAMPLE}")
    try:
        given = _Analysis.model_validate({key.lower(): value for key, value in fields.items()})
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        raise ValueError(f"{error['loc'][0]}: {error['msg']}") from None
    terms = (given.terms,) if isinstance(given.terms, str) else given.terms
    analysis = Analysis(name, given.model, given.outcome, terms, given.event)
    check(analysis)
    return analysis


def check(analysis: Analysis) -> None:
    """Raise a `ValueError` that says what is wrong with the analysis, whatever the table."""
    if analysis.model == "cox" and not analysis.event:
        raise ValueError("a Cox model needs an event, the column that says who had one")
    if analysis.model != "cox" and analysis.event:
        raise ValueError(f"a {analysis.model} model takes no event")
    if not analysis.terms:
        raise ValueError("it needs at least one term")
    if len(analysis.terms) > MOST_TERM_COLUMNS:
        raise ValueError(f"it is too large: keep at most {MOST_TERM_COLUMNS} terms")
    for name in analysis.columns:
        if analysis.columns.count(name) > 1:
            raise ValueError(f"it uses the column {name!r} twice")


def with_header_names(
    analyses: Sequence[Analysis], header: Sequence[str], source: str
) -> tuple[Analysis, ...]:
    """The analyses with their columns spelt as the header has them, or an error if one is not."""
    found = []
    for analysis in analyses:
        asker = f"the analysis {analysis.name!r}"
        names = {name: find_column(header, name, source, asker) for name in analysis.columns}
        if len(set(names.values())) < len(names):
            raise UsageError(f"The analysis {analysis.name!r} uses a column twice.")
        found.append(
            replace(
                analysis,
                outcome=names[analysis.outcome],
                terms=tuple(names[term] for term in analysis.terms),
                event=analysis.event and names[analysis.event],
            )
        )
    return tuple(found)
