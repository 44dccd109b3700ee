"""Fits linear, logistic and Cox regressions to weighted rows, by Newton's method.

One private fit makes some hundred of these, and needs their influence functions.
"""

from typing import NamedTuple

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.core.influence import Design, Influence, RiskSets, cases_of, logistic

_MOST_STEPS, _CONVERGED = 60, 1e-7
"""The second is a step's squared length, in the terms' standard deviations."""
_SINGULAR = 1e-9
_RIDGE = 1e-4
"""The least information in any direction, for a fit that must not fail."""

_Slopes = tuple[float, Floats, Floats]
"""The mean log-likelihood, its slope, and minus its curvature."""


class Estimates(NamedTuple):
    """One for each term. They are NaN if the rows do not determine them."""

    values: Floats
    errors: Floats
    """The usual standard errors."""


def estimates(design: Design, rows: Floats) -> Estimates:
    """Those of a regression on rows of values that each count once."""
    return Fitter(design, np.ascontiguousarray(rows.T)).estimates()


class Fitter:
    """One regression on fixed columns of values, whose rows' weights may change between fits."""

    def __init__(self, design: Design, columns: Floats) -> None:
        cases = cases_of(design, columns)
        order = np.argsort(cases.outcome) if design.model == "cox" else np.arange(len(cases.rows))
        self.design, self._rows, self._outcome = design, cases.rows[order], cases.outcome[order]
        terms, count = cases.terms.take(order, 1), max(len(order), 1)
        self._centre = terms.sum(1) / count
        terms -= self._centre[:, None]
        self._scale = np.sqrt(np.square(terms).sum(1) / count)
        self._scale[self._scale <= _SINGULAR * np.abs(self._centre)] = np.inf  # It is constant.
        self._terms = terms / self._scale[:, None]
        if design.model == "cox":
            self._risk = _RiskOverTime(self._outcome, cases.event[order])
        else:
            self._terms = np.vstack([np.ones(len(order)), self._terms])
        self._coefficients: Floats = np.zeros(len(self._terms))

    def estimates(self) -> Estimates:
        size, count = len(self._rows), len(self._centre)
        information = self._fit(np.ones(size), 0.0) if size else None
        if information is None:
            return Estimates(np.full(count, np.nan), np.full(count, np.nan))
        variances = np.linalg.inv(information).diagonal()[-count:] / size
        if self.design.model == "linear":
            residuals = self._outcome - self._coefficients @ self._terms
            variances = variances * (residuals @ residuals) / max(size - count - 1, 1)
        return Estimates(self._coefficients[-count:] / self._scale, variances**0.5 / self._scale)

    def influence(self, weights: Floats) -> Influence:
        """That of a row on the estimates, in arbitrary units. It is 0 if there are none."""
        own, count = weights[self._rows], len(self._centre)
        information = self._fit(own, _RIDGE) if own.sum() else None
        if information is None:
            self._coefficients = np.zeros_like(self._coefficients)
            transform: Floats = np.zeros((count, len(self._coefficients)))
        else:
            transform = np.linalg.inv(information)[-count:].astype(float)
        risk_sets = None
        if self.design.model == "cox":
            risk_sets = self._risk.tables(self._terms, own, self._coefficients)
        return Influence(
            self.design, self._centre, self._scale, self._coefficients, transform, risk_sets
        )

    def _fit(self, weights: Floats, ridge: float) -> Floats | None:
        """Move the coefficients to their estimates, and return the mean information there."""
        weights, is_linear = weights / weights.sum(), self.design.model == "linear"
        best = -np.inf
        step: Floats = np.zeros_like(self._coefficients)
        for _ in range(_MOST_STEPS):
            point = self._coefficients + step
            with np.errstate(all="ignore"):
                likelihood, score, information = self._slopes(weights, point)
            if not is_linear:
                likelihood -= ridge * float(point @ point) / 2
                score = score - ridge * point
            if not (likelihood >= best and np.isfinite(information).all()):
                step = step / 2
                continue
            information = information + ridge * np.eye(len(score))
            if np.linalg.eigvalsh(information)[0] < _SINGULAR:
                return None
            best, self._coefficients = likelihood, point
            step = np.linalg.solve(information, score).astype(float)
            if is_linear or step @ step < _CONVERGED:  # The next step would be about its square.
                self._coefficients = point + step
                return information
        return None

    def _slopes(self, weights: Floats, point: Floats) -> _Slopes:
        terms = self._terms
        if self.design.model == "cox":
            return self._risk.slopes(terms, weights, point)
        predicted, spread, likelihood = point @ terms, weights, 0.0
        if self.design.model == "logistic":
            softplus = predicted.clip(0) + np.log1p(np.exp(-np.abs(predicted)))
            likelihood = weights @ (self._outcome * predicted - softplus)
            predicted = logistic(predicted)
            spread = weights * predicted * (1 - predicted)
        score = terms @ (weights * (self._outcome - predicted))
        return likelihood, score, (terms * spread) @ terms.T


class _RiskOverTime:
    """The risk sets of rows that are in order of time, with Efron's handling of tied events."""

    def __init__(self, times: Floats, event: Floats) -> None:
        self._events = np.flatnonzero(event)
        self._times, self._first, self._time, self._count = np.unique(
            times[self._events], return_index=True, return_inverse=True, return_counts=True
        )
        self._at_risk = np.searchsorted(times, self._times)
        rank = np.arange(len(self._events)) - self._first[self._time]
        self._left = rank / self._count[self._time]
        """For each event, the share of its tied ones that count as having left the risk set."""
        place = np.searchsorted(self._times, times, "right")
        self._cell = place + (len(self._times) + 1) * event.astype(np.intp)

    def slopes(self, terms: Floats, weights: Floats, coefficients: Floats) -> _Slopes:
        if not len(self._events):
            return 0.0, np.zeros(len(terms)), np.zeros((len(terms), len(terms)))
        risk = weights * np.exp(coefficients @ terms)
        weight, hazard, means = self._at_events(terms, weights, risk)
        expected = risk * self._cumulative(hazard[None])[0, self._cell]
        observed = terms.take(self._events, 1) @ weights[self._events]
        likelihood = observed @ coefficients + weight @ np.log(hazard.clip(1e-300))
        information = (terms * expected) @ terms.T - (means * weight) @ means.T
        return likelihood, observed - means @ weight, information

    def tables(self, terms: Floats, weights: Floats, coefficients: Floats) -> RiskSets:
        if not len(self._events):
            none = np.zeros((len(terms), 2))
            return RiskSets(self._times, none[:, :1], none[0], none)
        _, hazard, means = self._at_events(terms, weights, weights * np.exp(coefficients @ terms))
        at_times = self._by_time(means) / self._count
        return RiskSets(
            self._times,
            np.hstack([at_times[:, :1], at_times]),
            self._cumulative(hazard[None])[0],
            self._cumulative(hazard * means),
        )

    def _at_events(
        self, terms: Floats, weights: Floats, risk: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Each event's weight, its step in the baseline hazard, and the mean terms at risk."""
        both = np.vstack([risk, risk * terms])
        at_risk = np.add.reduceat(both, self._at_risk, 1)[:, ::-1].cumsum(1)[:, ::-1]
        tied = self._by_time(both.take(self._events, 1))
        sums = at_risk.take(self._time, 1) - self._left * tied.take(self._time, 1)
        weight = (self._by_time(weights[self._events]) / self._count)[self._time]
        total = sums[0].clip(1e-300)
        return weight, weight / total, sums[1:] / total

    def _by_time(self, of_events: Floats) -> Floats:
        return np.add.reduceat(of_events, self._first, -1)

    def _cumulative(self, steps: Floats) -> Floats:
        """Sums of the events' steps up to each time: for rows with no event, then for the rest."""
        start, whole = np.zeros((len(steps), 1)), self._by_time(steps).cumsum(1)
        return np.hstack([start, whole, start, whole - self._by_time(steps * self._left)])
