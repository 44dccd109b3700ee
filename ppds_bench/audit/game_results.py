"""Turns an attack's counts into a lower bound on ε, in the way that suits the mechanism."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from ppds_bench.audit import bounds, curves, plans
from ppds_bench.core import Json
from ppds_bench.privacy.plan import Budget

Counts = TypeVar("Counts")
_ASSUMES = {
    "Gaussian": "the trade-off curve is that of a Gaussian mechanism",
    "sampled": "the trade-off curve is that of the plan's noise at some sampling rate",
}


def many_runs(
    budget: Budget, errors: tuple[int, int], runs: int, beta: float, pooled: bool = False
) -> Json:
    """The record of a game of many runs: its error counts and its bounds on ε.

    `pooled` suits an attack that errs as often in both worlds. Fix it before counting.
    """
    delta, family = budget.delta, curves.TradeOffCurves(budget)

    def general(counts: tuple[int, int]) -> float:
        return bounds.many_runs(*counts, runs, delta, beta, pooled)

    def gaussian(counts: tuple[int, int]) -> float:
        return bounds.many_runs_gaussian(*counts, runs, delta, beta, pooled)

    def sampled(counts: tuple[int, int]) -> float:
        a, b = bounds.error_limits(*counts, runs, beta, pooled)
        return family.bound(partial(bounds.rates_refute, float(a), float(b)))

    by_shape = {None: general, "Gaussian": gaussian, "sampled": sampled}
    return {
        "runs": runs,
        "false_positives": errors[0],
        "false_negatives": errors[1],
        "pooled": pooled,
        "beta": beta,
        **_stated("many runs", _shape(budget), by_shape, errors, (0, 0)),
    }


def one_run(budget: Budget, canaries: int, guesses: int, right: int, beta: float) -> Json:
    """The record of a game of one run: its guesses and its bounds on ε."""
    family = curves.TradeOffCurves(budget)

    def sampled(hits: int) -> float:
        return family.bound(partial(bounds.guesses_refute, canaries, guesses, hits, beta))

    general, gaussian = (
        partial(formula, canaries, guesses, delta=budget.delta, beta=beta)
        for formula in (bounds.one_run, bounds.one_run_gaussian)
    )
    by_shape: dict[str | None, Callable[[int], float]]
    by_shape = {None: general, "Gaussian": gaussian, "sampled": sampled}
    return {
        "canaries": canaries,
        "guesses": guesses,
        "right": right,
        "beta": beta,
        **_stated("one run", _shape(budget), by_shape, right, guesses),
    }


def _shape(budget: Budget) -> str | None:
    if plans.is_sampled(budget):
        return "sampled"
    return "Gaussian" if plans.is_gaussian(budget) else None


def _stated(
    kind: str,
    shape: str | None,
    by_shape: Mapping[str | None, Callable[[Counts], float]],
    seen: Counts,
    faultless: Counts,
) -> Json:
    """The larger of the bound for any curve and that for the claim's curve, and its ceiling.

    The two bounds read the same confidence limits, or rise with the same count. So they fail
    together, and the larger keeps the confidence.
    """
    general, bound = by_shape[None], by_shape[shape]
    any_curve = general(seen)
    lower = max(bound(seen), any_curve)
    return {
        "bound": f"{kind}, {shape}" if shape else kind,
        "assumes": _ASSUMES[shape] if shape and lower > any_curve else None,
        "epsilon_lower": lower,
        "epsilon_lower_any_curve": any_curve,
        "epsilon_ceiling": max(bound(faultless), general(faultless)),
    }
