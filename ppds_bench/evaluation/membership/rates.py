"""The numbers that every membership attack reports.

A TPR has a Clopper-Pearson interval. The non-members alone set its threshold, whose true FPR is
itself uncertain (`parts.fpr_interval`). Its cap is a guide and not a test: records that are scored
against one model are not independent trials, and a split of fixed size swaps a record where the
guarantee adds one.
"""

import math
from collections.abc import Sequence
from typing import Any

from ppds_bench.core.interfaces.metric import Metric, Value
from ppds_bench.evaluation.membership.guesses import AttackScores, Estimate, proportion, tpr_cap

RATES = {"0.1": 0.001, "1": 0.01}
_AVERAGES = {"auroc": "AUROC", "auprc": "AUPRC", "accuracy": "accuracy", "advantage": "advantage"}


def values(
    metric: Metric,
    outcomes: Sequence[AttackScores],
    budget: tuple[float, float] | None,
    **about: Any,
) -> dict[str, Value]:
    """An attack's rates, by name. A second outcome is the same attack on unrelated real data."""

    def value(label: str, found: Sequence[Estimate], **more: Any) -> Value:
        real = found[1].value if len(found) > 1 else None
        return metric.value(
            found[0].value, label, real=real, interval=found[0].interval, **about, **more
        )

    guesses, named = outcomes[0], {}
    for percent, fpr in RATES.items():
        key, label = f"{metric.name}_tpr_{percent}", f"{metric.label}: TPR at {percent}% FPR"
        cap = tpr_cap(fpr, epsilon=budget[0], delta=budget[1]) if budget else None
        if allowed := guesses.false_positives(fpr):
            parts: dict[str, Any] = {"members": guesses.members, "non_members": guesses.non_members}
            parts["fpr_interval"] = proportion(allowed, guesses.non_members).interval
            named[key] = value(label, [o.tpr(fpr) for o in outcomes], parts=parts, cap=cap)
        else:
            reason = f"It needs {1 / fpr:,.0f} non-members, and there are {guesses.non_members}."
            named[key] = metric.value(None, label, reason=reason, cap=cap, **about)
    for key, label in _AVERAGES.items():
        found = [getattr(outcome, key)() for outcome in outcomes]
        curve = guesses.curve() if key == "auroc" else None
        named[f"{metric.name}_{key}"] = value(f"{metric.label}: {label}", found, parts=curve)
    return named


def group_privacy(budget: tuple[float, float] | None, size: int) -> tuple[float, float] | None:
    """The (ε, δ) that group privacy gives for `size` records at once."""
    if not budget:
        return None
    epsilon, delta = budget
    return size * epsilon, min(delta * size * math.exp(min((size - 1) * epsilon, 100)), 1)
