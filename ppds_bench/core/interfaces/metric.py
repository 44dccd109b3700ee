"""What a metric declares, and what measuring one gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Better = Literal["higher", "lower"]
Needs = Literal[
    "records",  # It is given a `Comparison` of real and synthetic records,
    "sets", "answers",  # what the kind's `Evaluator` prepares of one, with or without the scores,
    "attack",  # what `Evaluator.attack` gives, for a kind that has one;
    "receipt",  # the fit's privacy receipt,
    "method",  # or a `MetricContext`, to fit the method on data of its own.
]  # fmt: skip


@dataclass(frozen=True)
class Metric:
    """One way to measure a run. A config file names it, and its module must import quickly."""

    label: str
    better: Better
    summary: str
    needs: Needs
    measure: Callable[["Metric", Any], "Measured"]
    space: str | None = None
    """The feature space that it needs. `chosen` is that of `evaluation.features`."""
    name: str = ""
    version: int = 1
    """These two are filled in from the registry."""
    plugin: Callable[..., Any] | None = None
    """The user's function, if it wraps one."""
    takes: tuple[str, ...] = ()
    """That function's kinds of data, if not the default one."""
    attacks_fit: bool = False
    """Whether it reads a `Comparison`'s `fitted` or `caps`, so that its value depends on them."""

    def value(self, number: float | None, label: str | None = None, **more: Any) -> "Value":
        return Value(
            self.name, label or self.label, more.pop("better", self.better), number, **more
        )


@dataclass(frozen=True)
class Value:
    """One number of a run. A metric may give several, such as an attack's AUROC and TPR."""

    metric: str
    label: str
    better: Better
    value: float | None
    """Finite, or None with a `reason`."""
    real: float | None = None
    """The same number with other real data in place of the synthetic data."""
    reason: str | None = None
    interval: tuple[float, float] | None = None
    """95% confidence."""
    cap: float | None = None
    """The most that the run's ε allows."""
    extractor: dict[str, Any] | None = None
    """The feature space: its `name`, and the hash of its `weights`."""
    samples: int | None = None
    """The synthetic records that it was measured on."""
    parts: dict[str, Any] | None = None
    """Its breakdown, by class or by classifier."""


@dataclass(frozen=True)
class Measured:
    """The values, pictures and warnings that some metrics gave."""

    values: dict[str, Value] = field(default_factory=dict)
    pictures: dict[str, Path] = field(default_factory=dict)
    """PNG files in the store, by name."""
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0
    """What the values cost when they were first measured."""
    failures: dict[str, str] = field(default_factory=dict)
    """The reason for each metric whose job failed. It is not stored, so a rerun tries again."""
    figures: dict[str, Any] = field(default_factory=dict)
    """Matplotlib figures by name, which become `pictures` when they are stored."""


def merged(parts: Sequence[Measured]) -> Measured:
    return Measured(
        {name: value for part in parts for name, value in part.values.items()},
        {name: path for part in parts for name, path in part.pictures.items()},
        [warning for part in parts for warning in part.warnings],
        sum(part.seconds for part in parts),
        {name: reason for part in parts for name, reason in part.failures.items()},
        {name: figure for part in parts for name, figure in part.figures.items()},
    )
