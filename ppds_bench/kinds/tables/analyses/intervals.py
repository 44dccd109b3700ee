"""The 95% intervals of a regression's terms. docs/table-analyses.md has the argument."""

import numpy as np

from ppds_bench.core import Json
from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.analyses.draws import Draws
from ppds_bench.kinds.tables.analyses.fitting import estimates
from ppds_bench.kinds.tables.analyses.terms import Regression

NORMAL_QUANTILE, T_QUANTILE = 1.96, 2.086
"""At 0.975. The second is Student's, with a degree of freedom for each replicate."""


def usual(regression: Regression, rows: Floats) -> Json:
    """Those of a study of these rows, which count no noise."""
    values, errors = estimates(regression.design, rows)
    return _by_term(regression, values, NORMAL_QUANTILE * errors)


def with_noise(regression: Regression, draws: Draws) -> Json:
    """Those from the spread of the replicates. One that gives no estimate leaves no interval."""
    values = estimates(regression.design, draws.fitted).values
    if not draws.replicates:
        return _by_term(regression, values, np.full(len(values), np.nan))
    others = np.array([estimates(regression.design, rows).values for rows in draws.replicates])
    return _by_term(regression, values, T_QUANTILE * np.sqrt(np.square(others - values).mean(0)))


def _by_term(regression: Regression, values: Floats, margins: Floats) -> Json:
    figures = {"estimate": values, "low": values - margins, "high": values + margins}
    return {
        term: {name: float(x[k]) if np.isfinite(x[k]) else None for name, x in figures.items()}
        for k, term in enumerate(regression.terms)
    }
