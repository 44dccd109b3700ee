"""From the outcomes of score jobs to a run's results: pure functions of stored records."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any

from ppds_bench.config import RunConfig
from ppds_bench.core import Json
from ppds_bench.core.interfaces.metric import Value
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.sok import CNN
from ppds_bench.evaluation import comparison


def scored(outcome: Json) -> bool:
    return "accuracy" in outcome or "merit" in outcome


def score_on(outcome: Json, split: str, balanced: bool) -> float | None:
    """What choices go by: accuracy, or where classes are unequal the mean of their recalls.

    A kind's evaluator may name another `merit`, such as R².
    """
    if "merit" in outcome:
        merit: float | None = outcome["merit"][split]
        return merit
    if "accuracy" not in outcome:
        return None
    return float(outcome["classes"][split]["recall"] if balanced else outcome["accuracy"][split])


def _rates(outcomes: Mapping[Job, Json], balanced: bool) -> tuple[dict[Any, Any], float | None]:
    """Each CNN rate's selection accuracy, and the best rate. A tie goes to the earlier one."""
    rates = {job.rate: outcome for job, outcome in outcomes.items() if job.classifier == CNN}
    by_rate: dict[Any, Any] = {
        rate: score_on(o, "selection", balanced) for rate, o in rates.items()
    }
    best = max(rates, key=lambda rate: -1 if by_rate[rate] is None else by_rate[rate], default=None)
    return by_rate, best


def by_classifier(outcomes: Mapping[Job, Json], balanced: bool = False) -> dict[str, Json]:
    """Each classifier's outcome, with the CNN at its chosen rate."""
    _, best = _rates(outcomes, balanced)
    final = {job.classifier: o for job, o in outcomes.items() if job.rate in (None, best)}
    # A crash says nothing about its rate, so without that rate there is no fair choice.
    if crashes := [o for job, o in outcomes.items() if job.classifier == CNN and "crash" in o]:
        final[CNN] = crashes[0]
    return final


def results(outcomes: Mapping[Job, Json], balanced: bool = False) -> dict[str, Any]:
    """Each classifier's test accuracy or its failure."""
    (by_rate, best), final = _rates(outcomes, balanced), by_classifier(outcomes, balanced)
    accuracy = {name: o["accuracy"]["test"] for name, o in final.items() if "accuracy" in o}
    failures = {n: o.get("failure") or o["crash"] for n, o in final.items() if not scored(o)}
    complete = accuracy and not failures
    return {
        "accuracy": accuracy,
        "failures": failures,
        "mean_accuracy": sum(accuracy.values()) / len(accuracy) if complete else None,
        "cnn": {
            "rate": best if CNN in accuracy else None,
            "selection_accuracy": {f"{rate:g}": value for rate, value in by_rate.items()},
        },
    }


def by_class(final: Mapping[str, Json], config: RunConfig) -> dict[str, Value]:
    """What plain accuracy hides when classes are unequal. The parts have every classifier's."""
    if not (
        answers := comparison.scores_by_classifier(final, config.kind.evaluator.headline_scorer)
    ):
        return {}

    def value(metric: str, label: str, figure: Callable[[Json], float | None]) -> Value:
        parts = {name: figure(figures) for name, figures in answers}
        first = answers[0][0]
        reason = "The test set lacks a class that it needs." if parts[first] is None else None
        return Value(
            metric, f"{label} ({first})", "higher", parts[first], reason=reason, parts=parts
        )

    values = {"balanced_accuracy": value("recall", "Balanced accuracy", itemgetter("recall"))}
    for k, name in enumerate(config.schema.classes):
        recall = value("class_recall", f"Recall of class {name}", lambda f: f["class_recall"][k])  # noqa: B023
        values[f"class_recall_{k}"] = recall
    return values | {"auroc": value("auroc", "AUROC", itemgetter("auroc"))}
