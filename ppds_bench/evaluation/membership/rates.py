"""The numbers that every membership attack reports."""

import math
from collections.abc import Sequence
from operator import methodcaller
from typing import Any

from ppds_bench.core.parts.metric import Metric, Value
from ppds_bench.evaluation.membership.guesses import Estimate, Guesses, proportion, tpr_cap

RATES = {"0.1": 0.001, "1": 0.01}
_AVERAGES = {"auroc": "AUROC", "auprc": "AUPRC", "accuracy": "accuracy", "advantage": "advantage"}


def values(
    metric: Metric, outcomes: Sequence[Guesses], budget: tuple[float, float] | None, **about: Any
) -> dict[str, Value]:
    """A second outcome is that of the same attack on unrelated real data."""

    def value(label: str, found: Sequence[Estimate], **more: Any) -> Value:
        real = found[1].value if found[1:] else None
        return metric.value(
            found[0].value, label, real=real, interval=found[0].interval, **about, **more
        )

    own, named = outcomes[0], {}
    for percent, fpr in RATES.items():
        key, label = f"{metric.name}_tpr_{percent}", f"{metric.label}: TPR at {percent}% FPR"
        cap = tpr_cap(fpr, *budget) if budget else None
        if allowed := own.false_positives(fpr):
            parts: dict[str, Any] = {"members": own.members, "non_members": own.non_members}
            parts["fpr_interval"] = proportion(allowed, own.non_members).interval
            named[key] = value(label, [o.tpr(fpr) for o in outcomes], parts=parts, cap=cap)
        else:
            reason = f"It needs {1 / fpr:,.0f} non-members, and there are {own.non_members}."
            named[key] = metric.value(None, label, reason=reason, cap=cap, **about)
    for key, label in _AVERAGES.items():
        found, curve = (
            list(map(methodcaller(key), outcomes)),
            own.curve() if key == "auroc" else None,
        )
        named[f"{metric.name}_{key}"] = value(f"{metric.label}: {label}", found, parts=curve)
    return named


def of_groups(budget: tuple[float, float] | None, size: int) -> tuple[float, float] | None:
    """The guarantee for so many records at once."""
    if not budget:
        return None
    epsilon, delta = budget
    return size * epsilon, min(delta * size * math.exp(min((size - 1) * epsilon, 100)), 1)
