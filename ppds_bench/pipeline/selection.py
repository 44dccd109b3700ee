"""From the outcomes of score jobs to a run's results: pure functions of stored records."""

from collections.abc import Mapping
from typing import Any

from ppds_bench.core import Json
from ppds_bench.core.protocol import CNN
from ppds_bench.core.scorer import Job


def _rates(outcomes: Mapping[Job, Json]) -> tuple[dict[Any, Any], float | None]:
    """Each CNN rate's selection accuracy, and the best rate. A tie goes to the earlier one."""
    rates = {job.rate: outcome for job, outcome in outcomes.items() if job.classifier == CNN}
    by_rate = {rate: o.get("accuracy", {}).get("selection") for rate, o in rates.items()}
    best = max(rates, key=lambda rate: -1 if by_rate[rate] is None else by_rate[rate], default=None)
    return by_rate, best


def by_classifier(outcomes: Mapping[Job, Json]) -> dict[str, Json]:
    """Each classifier's outcome, with the CNN at its chosen rate."""
    _, best = _rates(outcomes)
    final = {job.classifier: o for job, o in outcomes.items() if job.rate in (None, best)}
    # A crash says nothing about its rate, so without that rate there is no fair choice.
    if crashes := [o for job, o in outcomes.items() if job.classifier == CNN and "crash" in o]:
        final[CNN] = crashes[0]
    return final


def results(outcomes: Mapping[Job, Json]) -> dict[str, Any]:
    """Each classifier's test accuracy or its failure."""
    (by_rate, best), final = _rates(outcomes), by_classifier(outcomes)
    accuracy = {name: o["accuracy"]["test"] for name, o in final.items() if "accuracy" in o}
    failures = {n: o.get("failure") or o["crash"] for n, o in final.items() if n not in accuracy}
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
