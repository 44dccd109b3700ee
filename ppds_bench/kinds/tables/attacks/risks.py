"""Singling-out, linkability and inference attacks, with a held-out control (Giomi et al. 2023)."""

import math
from collections.abc import Callable

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.subsets import subset
from ppds_bench.kinds.tables.attacks.distances import NO_CONTROL, nearest
from ppds_bench.kinds.tables.metrics.sets import Rows, scaled

ATTEMPTS = 500
_Z = 1.96
_MOST_ROWS = 50_000
_CONDITION_COLUMNS = 3
_TRIES = 40
_CLOSE = 0.05

Attack = Callable[[Rows, list[Floats]], list[np.ndarray]]
"""From the samples and both real sets to which attempts succeed on each."""


def risk(members: np.ndarray, others: np.ndarray) -> tuple[float, float]:
    """The share of the control's failures that succeed on training rows, and its 95% margin."""

    def wilson_interval(successes: np.ndarray) -> tuple[float, float]:
        k, n = int(successes.sum()), len(successes)
        centre = (k + _Z**2 / 2) / (n + _Z**2)
        half_width = _Z * math.sqrt(k * (n - k) / n + _Z**2 / 4) / (n + _Z**2)
        return centre, half_width

    train, train_error = wilson_interval(members)
    control, control_error = wilson_interval(others)
    margin = math.hypot(
        train_error / (1 - control), control_error * (1 - train) / (1 - control) ** 2
    )
    return (train - control) / (1 - control), margin


def _singling_out(rows: Rows, real: list[Floats]) -> list[np.ndarray]:
    """Whether each condition that matches exactly one sample also matches exactly one real row."""
    random, synthetic = np.random.default_rng(0), rows.values("synthetic", _MOST_ROWS)
    sets = [np.ascontiguousarray(side.T) for side in (synthetic, *real)]
    middles = [np.median(known) if len(known := c[~np.isnan(c)]) else 0 for c in sets[0]]

    def singles(columns: Floats, row: Floats, chosen: np.ndarray) -> bool:
        met = np.ones(columns.shape[1], bool)
        for c in chosen:
            if np.isnan(row[c]):
                met &= np.isnan(columns[c])
            elif rows.table.columns[c].ordered:
                met &= columns[c] >= row[c] if row[c] > middles[c] else columns[c] <= row[c]
            else:
                met &= columns[c] == row[c]
        return np.count_nonzero(met) == 1

    found: list[list[bool]] = []
    for place in random.integers(len(synthetic), size=_TRIES * ATTEMPTS):
        row = synthetic[place]
        chosen = random.permutation(len(middles))[:_CONDITION_COLUMNS]
        if len(found) < ATTEMPTS and singles(sets[0], row, chosen):
            found.append([singles(side, row, chosen) for side in sets[1:]])
    return list(np.array(found, bool).reshape(-1, 2).T)


def _targets(values: Floats) -> Floats:
    return values[subset(len(values), min(len(values), ATTEMPTS))]


def _linkability(rows: Rows, real: list[Floats]) -> list[np.ndarray]:
    """Whether both halves of each real row's columns lead to the same nearest sample."""
    synthetic, ordered = rows.scaled("synthetic", _MOST_ROWS), rows.ordered
    first = np.arange(len(ordered)) < len(ordered) / 2
    outcomes = []
    for values in real:
        targets = scaled(rows.table, _targets(values))
        _, by_first = nearest(targets[:, first], synthetic[:, first], ordered[first])
        _, by_second = nearest(targets[:, ~first], synthetic[:, ~first], ordered[~first])
        outcomes.append(by_first == by_second)
    return outcomes


def _attribute_inference(rows: Rows, real: list[Floats]) -> list[np.ndarray]:
    """Whether the nearest sample gives away each real row's hidden cell. Columns take turns."""
    values = rows.values("synthetic", _MOST_ROWS)
    synthetic = rows.scaled("synthetic", _MOST_ROWS)
    ordered = rows.ordered
    outcomes = []
    for truths in map(_targets, real):
        targets, right = scaled(rows.table, truths), []
        for secret in range(len(ordered)):
            known, turn = np.arange(len(ordered)) != secret, slice(secret, None, len(ordered))
            places = nearest(targets[turn][:, known], synthetic[:, known], ordered[known])[1]
            guess, truth = values[places, secret], truths[turn, secret]
            column = rows.table.columns[secret]
            scale = np.ptp(column.bounds) if column.kind == "date" else np.abs(truth)
            tolerance = _CLOSE * scale if column.ordered else 0.0
            close = np.abs(guess - truth) <= tolerance
            right.append(close | (np.isnan(guess) & np.isnan(truth)))
        outcomes.append(np.concatenate(right))
    return outcomes


def _metric(label: str, summary: str, attack: Attack) -> Metric:
    def measure(metric: Metric, rows: Rows) -> Measured:
        count = min(_MOST_ROWS, len(rows.values("train")), len(rows.read("test")))
        if not count or len(rows.sizes) < 2:
            reason = "It needs two columns." if count else NO_CONTROL
            return Measured({metric.name: metric.value(None, reason=reason)})
        members, others = attack(rows, [rows.values("train", count), rows.values("test", count)])
        if not len(members):
            return Measured(
                {metric.name: metric.value(None, reason="No condition singles out a sample.")}
            )
        middle, margin = risk(members, others)
        value, low, high = np.clip([middle, middle - margin, middle + margin], 0, 1).tolist()
        parts = {
            "attempts": len(members),
            "members": int(members.sum()),
            "non_members": int(others.sum()),
        }
        return Measured({metric.name: metric.value(value, interval=(low, high), parts=parts)})

    return Metric(f"{label} risk", "lower", summary, "sets", measure)


SINGLING_OUT = _metric(
    "Singling-out", "Conditions from the samples that match one real row", _singling_out
)
LINKABILITY = _metric(
    "Linkability", "Two halves of a real row, joined through the samples", _linkability
)
ATTRIBUTE_INFERENCE = _metric(
    "Attribute inference", "A secret cell, guessed from the nearest sample", _attribute_inference
)
