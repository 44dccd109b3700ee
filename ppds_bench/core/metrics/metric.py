"""What a metric declares, and what measuring one gives."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Better = Literal["higher", "lower"]


@dataclass(frozen=True)
class Metric:
    name: str
    group: Literal["fidelity", "utility", "privacy"]
    better: Better
    reads: tuple[str, ...]
    """The real splits that it reads."""
    summary: str
    in_groups: bool = True
    """False for a metric that needs a download, and so must be asked for by name."""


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
    """The synthetic images that it was measured on."""
    parts: dict[str, Any] | None = None
    """Its breakdown, by class or by classifier."""


@dataclass(frozen=True)
class Measured:
    values: dict[str, Value] = field(default_factory=dict)
    pictures: dict[str, Path] = field(default_factory=dict)
    """PNG files in the store, by name."""
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0
    """What the values cost when they were first measured."""
    failures: dict[str, str] = field(default_factory=dict)
    """The reason for each metric whose job failed. It is not stored, so a rerun tries again."""
