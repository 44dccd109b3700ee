"""The fidelity and utility metrics of one synthetic set. See docs/metrics.md."""

from collections.abc import Mapping
from pathlib import Path

from ppds_bench.config import RunConfig
from ppds_bench.core import JobError, Json
from ppds_bench.core.metrics import METRICS, Measured, Value, quality
from ppds_bench.metrics import utility
from ppds_bench.metrics.sets import ROLES, Comparison
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.measuring import features
from ppds_bench.pipeline.measuring.cache import cached
from ppds_bench.pipeline.workers import Outcome

VERSION = 1
"""Raise it whenever a value or a picture changes, so that stored ones are not reused."""
SMALL = {"dinov2": 384, "inception": 2048}
"""With fewer images than it has features, a set's covariance is singular."""
_SMALL = 250
_SETS = {"train": "real training", "synthetic": "synthetic", "test": "real test"}


def check(cell: Cell) -> None:
    """Refuse, before any training, what cannot be measured."""
    for space in dict.fromkeys(_spaces(cell.config).values()):
        if space in features.LIMITS:
            _ = features.Pretrained(cell, space).network


def measure(cell: Cell, sampled: Json, outcomes: Mapping[str, Outcome]) -> Measured:
    """`outcomes` has each classifier's outcome, with the CNN at its chosen rate."""
    spaces, sets = _spaces(cell.config), Comparison(cell, sampled)
    if not spaces:
        return Measured()
    found = []
    for name, space in spaces.items():
        try:
            found.append(_one(name, space, sets, outcomes))
        except JobError as error:
            reason = str(error).splitlines()[0]
            value = Value(name, name, METRICS[name].better, None, reason=reason)
            warning = f"The metric {name} failed. `ppds status` names its log."
            found.append(Measured({name: value}, warnings=[warning], failures={name: reason}))
    least = max(SMALL.get(space or "", _SMALL) for space in spaces.values())
    return Measured(
        {name: value for m in found for name, value in m.values.items()},
        {name: path for m in found for name, path in m.pictures.items()},
        _small(sets, least) + [warning for m in found for warning in m.warnings],
        sum(m.seconds for m in found),
        {name: reason for m in found for name, reason in m.failures.items()},
    )


def _spaces(config: RunConfig) -> dict[str, str | None]:
    """The run's metrics, and the network that each one needs."""
    needs: dict[str, str | None] = {
        **dict.fromkeys(metric.name for metric in quality.ON_PIXELS),
        **{metric.name: config.evaluation.features for metric in quality.ON_FEATURES},
        **dict.fromkeys(["is", *utility.LABELS], "lenet"),
        "fid": "inception",
    }
    return {name: needs[name] for name in config.metrics if name in needs}


def _one(
    name: str, space: str | None, sets: Comparison, outcomes: Mapping[str, Outcome]
) -> Measured:
    scored = utility.answers(outcomes) if name in utility.LABELS else None

    def make(out: Path) -> Measured:
        if scored is not None:
            return utility.measure(name, sets, scored)
        from ppds_bench.metrics import fidelity

        if space:
            return fidelity.InSpace(name, sets, space).measure(out)
        return fidelity.on_pixels(name, sets)

    inputs = {
        "version": VERSION,
        "metric": name,
        **sets.inputs,
        "extractor": space and sets.extractor(space).description,
        "classifiers": scored,
    }
    return cached(sets.cell, inputs, make)


def _small(sets: Comparison, least: int) -> list[str]:
    few = [f"{sets.size(role):,} {_SETS[role]}" for role in ROLES if sets.size(role) < least]
    consequence = f"Below {least:,}, metrics are noisy and distances come out too large."
    return [f"Small sample: only {' and '.join(few)} images. {consequence}"] if few else []
