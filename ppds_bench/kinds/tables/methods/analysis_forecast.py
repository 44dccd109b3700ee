"""Foretells how much the noise will widen each interval, by fitting made-up cohorts."""

from dataclasses import replace

import numpy as np

from ppds_bench.core import Json
from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.analyses import terms
from ppds_bench.kinds.tables.analyses.fitting import estimates
from ppds_bench.kinds.tables.analyses.intervals import NORMAL_QUANTILE, T_QUANTILE
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.methods import analysis_model

_MOST_ROWS = 20_000
"""A larger cohort is made of copies of so many rows."""
_FITS = 50
_RARER_SHARE = 0.25
"""Of a made-up column with two values."""


def made_up_columns(table: Table, undeclared: tuple[str, ...]) -> Table:
    """The analysed columns, with a flag for each undeclared event and a number for any other."""
    binary = {terms.binary_column(analysis) for analysis in table.analyses}
    columns = {c.name: c for c in table.columns if c.name not in undeclared}
    for name in undeclared:
        columns[name] = Column(name, "integer", bounds=(0, 1 if name in binary else 1000))
    return terms.analysed_part(replace(table, columns=tuple(columns.values()), target=None))


def widths(part: Table, size: int, deviation: float) -> Json:
    """By analysis and term, the width of the interval over that of the cohort's own."""
    random = np.random.default_rng(0)
    rows = np.column_stack([_values(c, min(size, _MOST_ROWS), random) for c in part.columns])
    copies = analysis_model.COHORT_SHARE * size / len(rows)
    cohort = analysis_model.cohort_of(part, rows, np.full(len(rows), copies))
    draws = [analysis_model.refit(cohort, part, deviation, random) for _ in range(_FITS)]
    found: Json = {}
    for regression in terms.regressions(part):
        values, errors = estimates(regression.design, rows)
        noised = np.array([estimates(regression.design, draw).values for draw in draws])
        added = np.square(noised - values).mean(0) / (errors**2 * len(rows) / size)
        ratios = np.sqrt(1 / analysis_model.COHORT_SHARE + added) * T_QUANTILE / NORMAL_QUANTILE
        pairs = zip(regression.terms, ratios.tolist(), strict=True)
        found[regression.analysis.name] = {t: r if np.isfinite(r) else None for t, r in pairs}
    return found


def _values(column: Column, count: int, random: np.random.Generator) -> Floats:
    """Numbers with a bell's shape and a longer upper tail, or categories that are all as common."""
    grid = typed(column)
    codes = np.flatnonzero(~grid.apart) if (~grid.apart).sum() > 1 else np.arange(grid.size)
    if len(codes) == 2:
        places = (random.random(count) < _RARER_SHARE).astype(int)
    else:
        shares = random.beta(2, 5, count) if column.ordered else random.random(count)
        places = (shares * len(codes)).astype(int)
    return grid.decode(codes[places], random.random(count))
