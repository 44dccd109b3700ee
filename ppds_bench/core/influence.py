"""A regression's inputs, and the statistics of single rows that decide its estimates.

A statistic is plain arrays and no code, so a method can hand one to a mechanism that sees real
rows. Whatever the arrays hold, each row's result depends on that row alone.

Values come by column here: an array has a line for each column or term, and an entry for each row.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core.arrays import Floats, Ints

Model = Literal["cox", "logistic", "linear"]


class Design(NamedTuple):
    """Where a regression's outcome and terms lie among the columns."""

    model: Model
    outcome: int
    event: int
    positive: float
    """The value of the column `event` that counts as 1."""
    columns: Ints
    levels: Floats
    """A term is 1 where its column has this value. With NaN, it is the column's number."""
    absent: tuple[tuple[int, float], ...] = ()
    """Pairs of a column and a value that counts as missing, beside NaN."""


class Cases(NamedTuple):
    """The rows that lack none of a regression's columns."""

    rows: NDArray[np.intp]
    terms: Floats
    outcome: Floats
    event: Floats
    """1 or 0. A logistic model's outcome is its event too, and a linear model has none."""


class RiskSets(NamedTuple):
    """What a Cox model's influence needs of the other rows, at each of the rising `times`.

    Each table starts with one more entry, for any earlier time.
    """

    times: Floats
    means: Floats
    """Of the terms, among those at risk."""
    hazards: Floats
    weighted_hazards: Floats
    """The cumulative hazard, and the same weighted by `means`: for no event, then for one."""


class Influence(NamedTuple):
    """A regression's influence function: how far one more row would move each estimate."""

    design: Design
    centre: Floats
    scale: Floats
    coefficients: Floats
    """Of the centred and scaled terms, after the intercept if the model has one."""
    transform: Floats
    """From a row's score to its influence."""
    risk_sets: RiskSets | None = None


class Products(NamedTuple):
    """Products of pairs of a regression's inputs: its terms, its outcome, and the number 1."""

    design: Design
    centre: Floats
    scale: Floats
    """These two are of the terms and the outcome."""
    pairs: Ints
    offset: Floats
    factor: Floats
    """These two centre and scale the products."""


Statistic = Influence | Products


def cases_of(design: Design, columns: Floats) -> Cases:
    complete = np.ones(columns.shape[1], bool)
    for column in {design.outcome, design.event, *design.columns.tolist()}:
        complete &= np.isfinite(columns[column])
    for column, value in design.absent:
        complete &= columns[column] != value
    rows = np.flatnonzero(complete)
    columns = columns if complete.all() else columns.take(rows, 1)
    terms = columns[design.columns]
    for place in np.flatnonzero(~np.isnan(design.levels)):
        terms[place] = terms[place] == design.levels[place]
    event = (columns[design.event] == design.positive).astype(float)
    return Cases(
        rows, terms, event if design.model == "logistic" else columns[design.outcome], event
    )


def evaluated(statistics: Sequence[Statistic], columns: Floats) -> Floats:
    """Each row's statistics, as one vector. A regression's are 0 where it lacks a value."""
    parts = [np.zeros((0, columns.shape[1]))]
    for statistic in statistics:
        cases = cases_of(statistic.design, columns)
        with np.errstate(all="ignore"):
            if isinstance(statistic, Influence):
                found = _influences(statistic, cases)
            else:
                found = _products(statistic, cases)
        if len(cases.rows) < columns.shape[1]:
            of_cases, found = found, np.zeros((len(found), columns.shape[1]))
            found[:, cases.rows] = of_cases
        parts.append(found)
    return np.concatenate(parts)


def bounded(statistics: Sequence[Statistic], columns: Floats, bound: float) -> Floats:
    """Each row's statistics, with a norm of at most `bound`. The influences come first."""
    influences = [each for each in statistics if isinstance(each, Influence)]
    products = [each for each in statistics if not isinstance(each, Influence)]
    return clipped_in_order(evaluated(influences, columns), evaluated(products, columns), bound)


def clipped_in_order(first: Floats, second: Floats, bound: float) -> Floats:
    """Each row's two vectors as one. The second gets only the part of the norm that is left."""
    first = clipped(first, bound)
    left = np.sqrt((bound**2 - np.einsum("ij,ij->j", first, first)).clip(0))
    return np.concatenate([first, clipped(second, left)])


def clipped(vectors: Floats, bound: Floats | float) -> Floats:
    """Each row's vector, scaled down to a norm of at most `bound`. It is 0 if it is not finite."""
    with np.errstate(all="ignore"):
        norms = np.sqrt(np.einsum("ij,ij->j", vectors, vectors))
        vectors = vectors * np.where(norms > bound, bound / norms, 1.0)
    vectors[:, ~np.isfinite(norms)] = 0
    return vectors


def logistic(values: Floats) -> Floats:
    return (1 + np.tanh(values / 2)) / 2


def _influences(function: Influence, cases: Cases) -> Floats:
    terms = (cases.terms - function.centre[:, None]) / function.scale[:, None]
    if risk_sets := function.risk_sets:
        place = np.searchsorted(risk_sets.times, cases.outcome, "right")
        cell = place + (len(risk_sets.times) + 1) * cases.event.astype(np.intp)
        expected = terms * risk_sets.hazards[cell] - risk_sets.weighted_hazards.take(cell, 1)
        observed = cases.event * (terms - risk_sets.means.take(place, 1))
        return function.transform @ (observed - np.exp(function.coefficients @ terms) * expected)
    terms = np.vstack([np.ones(terms.shape[1]), terms])
    predicted = function.coefficients @ terms
    if function.design.model == "logistic":
        predicted = logistic(predicted)
    return function.transform @ ((cases.outcome - predicted) * terms)


def _products(function: Products, cases: Cases) -> Floats:
    inputs = np.vstack([cases.terms, cases.outcome, np.ones(len(cases.outcome))])
    inputs[:-1] = (inputs[:-1] - function.centre[:, None]) / function.scale[:, None]
    products = inputs[function.pairs[0]] * inputs[function.pairs[1]]
    return (products - function.offset[:, None]) * function.factor[:, None]
