"""Programs in Python and R that compute an export's intervals without ppds.

A user's text enters them only as a string literal.
"""

import re
from typing import NamedTuple

import numpy as np

from ppds_bench.kinds.tables.analyses import terms
from ppds_bench.kinds.tables.analyses.draws import REPLICATES
from ppds_bench.kinds.tables.analyses.files import LARGE_DRAW, REPLICATES_FOLDER
from ppds_bench.kinds.tables.analyses.intervals import T_QUANTILE
from ppds_bench.kinds.tables.analyses.terms import Regression
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.files.writing import guarded

_PYTHON = f"""\
import numpy as np
import pandas as pd
import statsmodels.api as sm

def intervals(fit, columns, terms):
    def estimates(path):
        rows = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
        return fit(rows[columns].dropna())[-len(terms):]
    estimate = estimates("{LARGE_DRAW}")
    paths = [f"{REPLICATES_FOLDER}/{{k:02}}.csv" for k in range(1, {REPLICATES + 1})]
    others = np.array([estimates(path) for path in paths])
    margin = {T_QUANTILE} * np.sqrt(((others - estimate) ** 2).mean(axis=0))
    found = {{"estimate": estimate, "low": estimate - margin, "high": estimate + margin}}
    return pd.DataFrame(found, index=terms)
"""
_PYTHON_ANALYSIS = """
def fit(rows):
    y = {outcome}
    x = np.column_stack([{inputs}]).astype(float)
    return {fit}.params
print(intervals(fit, [{columns}], [{terms}]))
"""
_PYTHON_FITS = {
    "cox": 'sm.PHReg(y, x, status={event}, ties="efron").fit()',
    "logistic": "sm.Logit(y, sm.add_constant(x)).fit(disp=False)",
    "linear": "sm.OLS(y, sm.add_constant(x)).fit()",
}
_R = f"""\
intervals <- function(fit, columns, terms) {{
  estimates <- function(path) {{
    rows <- read.csv(path, colClasses = "character", na.strings = "", check.names = FALSE,
                     fileEncoding = "UTF-8-BOM")
    tail(unname(coef(fit(na.omit(rows[columns])))), length(terms))
  }}
  estimate <- estimates("{LARGE_DRAW}")
  paths <- sprintf("{REPLICATES_FOLDER}/%02d.csv", 1:{REPLICATES})
  others <- do.call(cbind, lapply(paths, estimates))
  margin <- {T_QUANTILE} * sqrt(rowMeans((others - estimate)^2))
  data.frame(estimate, low = estimate - margin, high = estimate + margin, row.names = terms)
}}
"""
_R_ANALYSIS = """
fit <- function(rows) {{
  y <- {outcome}
  x <- 1 * cbind({inputs})
  {fit}
}}
print(intervals(fit, c({columns}), c({terms})))
"""
_R_FITS = {
    "cox": "survival::coxph(survival::Surv(y, {event}) ~ x)",
    "logistic": "glm(y ~ x, family = binomial)",
    "linear": "lm(y ~ x)",
}


class _Language(NamedTuple):
    start: str
    analysis: str
    fits: dict[str, str]
    cells: str
    numbers: str
    """These two are expressions for a column, given its name."""


_LANGUAGES = {
    "python": _Language(
        _PYTHON, _PYTHON_ANALYSIS, _PYTHON_FITS, "rows[{}].to_numpy()", "rows[{}].to_numpy(float)"
    ),
    "r": _Language(_R, _R_ANALYSIS, _R_FITS, "rows[[{}]]", "as.numeric(rows[[{}]])"),
}


def programs(part: Table) -> dict[str, str]:
    """By the name of their language. Each prints a table for each analysis, in order."""
    return {
        name: language.start
        + "".join(_analysis(language, each, part) for each in terms.regressions(part))
        for name, language in _LANGUAGES.items()
    }


def _analysis(language: _Language, regression: Regression, part: Table) -> str:
    design = regression.design

    def expression(place: int, value: float = np.nan) -> str:
        """For the column's numbers, or for whether it has this value."""
        column = part.columns[place]
        name = _literal(guarded(column.name))
        if np.isnan(value):
            return language.numbers.format(name)
        text = guarded(typed(column).text(value))
        return f"{language.cells.format(name)} == {_literal(text)}"

    event = expression(design.event, design.positive)
    return language.analysis.format(
        outcome=event if design.model == "logistic" else expression(design.outcome),
        inputs=", ".join(map(expression, design.columns, design.levels)),
        fit=language.fits[design.model].format(event=event),
        columns=", ".join(_literal(guarded(name)) for name in regression.analysis.columns),
        terms=", ".join(map(_literal, regression.terms)),
    )


def _literal(text: str) -> str:
    """A string of either language. All but letters, digits and harmless signs are escaped."""
    inner = re.sub(r"[^\w .,=+()/%:-]", lambda found: f"\\U{ord(found[0]):08x}", text)
    return f'"{inner}"'
