"""Formats the estimates of declared analyses as a table."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ppds_bench.core import Json

RATIOS = {"cox": "hazard ratio", "logistic": "odds ratio"}
"""What the exponential of an estimate is, by its model."""
_LARGEST_EXPONENT = 700


def terms_of(record: Mapping[str, Any]) -> Iterator[tuple[str, str, str, Json]]:
    """Each term's analysis, model, name and figures."""
    for name, terms in record.get("analyses", {}).items():
        for term, figures in terms.items():
            yield name, record["analysis_models"][name], term, figures


def compared_grid(record: Json) -> list[list[str]]:
    """The header, and a row for each term of a run."""
    lines = [["Analysis: term", "Real (95% interval)", "Synthetic (95% interval)", "Scale"]]
    for name, model, term, figures in terms_of(record):
        texts = [text_of(each, model in RATIOS) for each in (figures["real"], figures)]
        lines.append([f"{name}: {term}", *texts, RATIOS.get(model, "slope")])
    return lines


def export_grid(record: Json) -> list[list[str]]:
    """The same for an export, which has no real estimates."""
    lines = [["Analysis: term", "Estimate (95% interval)", "As a ratio", ""]]
    for name, model, term, figures in terms_of(record):
        ratio = text_of(figures, True) if model in RATIOS else ""
        lines.append([f"{name}: {term}", text_of(figures, False), ratio, RATIOS.get(model, "")])
    return lines


def text_of(figures: Json, as_ratio: bool) -> str:
    if figures["estimate"] is None:
        return "not determined"
    values = [figures[name] for name in ("estimate", "low", "high") if figures[name] is not None]
    if as_ratio:
        values = [math.exp(min(value, _LARGEST_EXPONENT)) for value in values]
    digits = 4 if as_ratio and abs(values[0] - 1) < 0.1 else 3
    estimate, *ends = (f"{value:#.{digits}g}".rstrip(".") for value in values)
    return f"{estimate} ({' to '.join(ends) or 'no interval'})"
