"""The docs' tables of what releases of linked tables keep, and cost."""

import statistics

from scripts import common
from scripts.docs.markdown_tables import Lines, table

_NAFLD = {
    "nafld": "Declared columns",
    "nafld with analysis": "With the analysis",
    "nafld undeclared": "No declared column",
    "nafld undeclared with analysis": "With the analysis",
}
_FIGURES = {
    "successive_hdl": ("Correlation of an HDL value with the next", ".2f"),
    "hdl_male": ("HDL with `male`", ".2f"),
    "hdl_diabetes": ("HDL with a diabetes event", ".2f"),
    "diabetes_odds": ("Odds ratio of diabetes, given `nafld`", ".2f"),
    "death_odds": ("Odds ratio of death, given `nafld` and age", ".2f"),
    "labs_tvd": ("TVD of a person's lab results", ".3f"),
    "events_tvd": ("TVD of a person's events", ".3f"),
}


def _mean(case: str, figure: str) -> float:
    fits = common.load("linked_tables")["cases"][case]
    return float(statistics.mean(fit[figure] for fit in fits))


@table
def linked_nafld() -> Lines:
    yield "NAFLD", "Real", *_NAFLD.values()
    real = common.load("linked_tables")["real"]["nafld"]
    for figure, (label, spelling) in _FIGURES.items():
        values = real[figure], *(_mean(case, figure) for case in _NAFLD)
        yield label, *(format(value, spelling) for value in values)


@table
def linked_stays() -> Lines:
    yield "Patient's stays", "Any", "1", "2", "3 or 4", "More"
    real = common.load("linked_tables")["real"]["diabetes"]
    yield "Real", *(f"{rate:.1%}" for rate in real.values())
    yield "Synthetic", *(f"{_mean('diabetes', figure):.1%}" for figure in real)


@table
def linked_traces() -> Lines:
    figures = "trips", "trip_lengths", "range_queries", "popularity"
    yield "Method", *(f"`{figure}`" for figure in figures)
    for method, case in (("linked_aim", "foursquare"), ("independent", "foursquare independent")):
        yield f"`{method}`", *(f"{_mean(case, figure):.2f}" for figure in figures)


@table
def linked_costs() -> Lines:
    yield "Data", "Seconds", "GB"
    cases = {"nafld": "NAFLD", "ten times": "ten copies of its people", "diabetes": "`diabetes`"}
    for case, label in cases.items():
        yield label, f"{_mean(case, 'seconds'):.0f}", f"{_mean(case, 'gigabytes'):.1f}"
