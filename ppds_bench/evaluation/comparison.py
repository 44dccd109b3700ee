"""The real and synthetic records that a metric compares, and its value for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.metric import Metric, Value
from ppds_bench.evaluation.subsets import Undefined

if TYPE_CHECKING:
    from ppds_bench.evaluation.membership.caps import Caps

Role = Literal["train", "synthetic", "test"]
"""`train` is the reference. `test` stands in for `synthetic` in a real-against-real value."""
ROLES: tuple[Role, ...] = ("train", "synthetic", "test")


@dataclass(frozen=True)
class Comparison:
    schema: Schema
    read: Callable[[Role], Records]
    """It reads each set only once."""
    samples: int
    """The size of the synthetic set."""
    answers: Sequence[tuple[str, Json]]
    """Each scorer's figures on the test set. The first gives the headline."""
    as_python: Callable[[Records, Schema], Any]
    """Gives records in the form that a plug-in takes."""
    closest_distances: Callable[[Records, Records, Schema], Floats]
    """As `Evaluator.closest_distances`."""
    fitted: Callable[[], Records]
    """Gives the training records that the fit read, which may be fewer than `train`."""
    caps: Callable[[], "Caps | None"]
    """Gives the most that the fit's guarantee allows an attack, if it has one."""


def scores_on_test(outcome: Json) -> Json:
    """A scorer's figures on the test set. It has none if it failed."""
    if "accuracy" in outcome:
        return {"accuracy": outcome["accuracy"]["test"], **outcome["classes"]["test"]}
    return dict(outcome["errors"]["test"]) if "errors" in outcome else {}


def scores_by_classifier(
    outcomes: Mapping[str, Json], headline: str | None
) -> list[tuple[str, Json]]:
    """The test figures of each scorer that has any, with the `headline` scorer's first."""
    scored = [(name, found) for name, each in outcomes.items() if (found := scores_on_test(each))]
    return sorted(scored, key=lambda pair: pair[0] != headline)


def compared(
    metric: Metric, figure: Callable[[Role], float], samples: int, label: str | None = None
) -> Value:
    """Compute `figure` for the synthetic set, and for the real test set as a reference."""
    value = metric.value(None, label, samples=samples)
    try:
        value = replace(value, real=figure("test"))
    except Undefined as reason:
        value = replace(value, reason=f"No real-against-real value. {reason}")
    try:
        return replace(value, value=figure("synthetic"))
    except Undefined as reason:
        return replace(value, reason=str(reason))
