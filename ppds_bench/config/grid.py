"""The settings that a sweep tries for one run. docs/sweeps.md describes a grid's file."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pydantic

from ppds_bench.config.files import read_yaml
from ppds_bench.config.scenarios import nearest_scenario
from ppds_bench.config.settings import RunConfig
from ppds_bench.core import UsageError
from ppds_bench.core.names import match
from ppds_bench.core.registry import CONFIGS

Changes = dict[str, Any]
MAX_SETTINGS = 1000
_SHORT = 4


@pydantic.with_config(extra="forbid")
@dataclass(frozen=True)
class Grid:
    """The content of a grid's file.

    The settings to try are the `trials`, every combination of the `axes`, and the `factors`, which
    are multiples of the profile's defaults. `scenarios` gives a scenario its own settings in place
    of `trials` and `axes`, and a custom ε takes the nearest scenario's.

    Built-in grids use three more keys. `datasets` gives a dataset its own `scenarios`, and `scale`
    has factors for a profile. `for_records` names a value that grows with the dataset, and is left
    out where the size is private and not declared.
    """

    axes: dict[str, list[Any]] = field(default_factory=dict)
    trials: list[Changes] = field(default_factory=list)
    factors: list[dict[str, float]] = field(default_factory=list)
    scenarios: dict[str, list[Changes]] = field(default_factory=dict)
    datasets: dict[str, dict[str, list[Changes]]] = field(default_factory=dict)
    scale: dict[str, dict[str, float]] = field(default_factory=dict)
    for_records: dict[str, pydantic.PositiveInt] = field(default_factory=dict)

    def changes(self, config: RunConfig) -> list[Changes]:
        """Each trial's changes to the method's settings, scaled to the run's profile and size."""

        def named(row: Mapping[str, Any]) -> Changes:
            return {setting_name(key, config): value for key, value in row.items()}

        scenario, defaults = config.scenario or nearest_scenario(config.eps), config.method.settings
        by_scenario = self.scenarios | self.datasets.get(config.dataset.name, {})
        rows = by_scenario.get(scenario) or [*self.trials, *product(self.axes)]
        scale = named(self.scale.get(config.profile, {}))
        for key, records in named(self.for_records).items():
            scale[key] = scale.get(key, 1) * config.dataset.size / records
        if size_is_secret(config):
            # Such a setting keeps its default, which follows the noised size.
            rows = [
                {k: v for k, v in named(r).items() if k not in named(self.for_records)}
                for r in rows
            ]
        found = [{k: _times(v, scale.get(k, 1)) for k, v in named(row).items()} for row in rows]
        found += [{k: _times(defaults[k], f) for k, f in named(r).items()} for r in self.factors]
        return found or [{}]


def size_is_secret(config: RunConfig) -> bool:
    return config.dataset.private and not config.data.count


def setting_name(typed: str, config: RunConfig) -> str:
    known = [f"method.{name}" for name in config.method.settings]
    key = f"method.{typed.removeprefix('method.')}"
    return match(key, known, "setting").removeprefix("method.")


def product(axes: Mapping[str, Sequence[Any]]) -> list[Changes]:
    """Every combination of the axes' values."""
    if empty := [name for name, values in axes.items() if not values]:
        raise UsageError(f"The axis {empty[0]} has no values.")
    if (count := math.prod(map(len, axes.values()))) > MAX_SETTINGS:
        raise UsageError(f"The grid has {count:,} settings, and the limit is {MAX_SETTINGS:,}.")
    rows = itertools.product(*axes.values()) if axes else ()
    return [dict(zip(axes, row, strict=True)) for row in rows]


def _built_in(config: RunConfig) -> Path:
    """The folder of the built-in grids for the run's kind of data."""
    return CONFIGS / "grid" / config.kind.name


def short(config: RunConfig) -> list[Changes]:
    """The few settings that the committed results choose from. Other methods' grids are cut."""
    path = _built_in(config) / "short" / f"{config.method.name}.yaml"
    if not path.exists():
        return changes(config, None, _SHORT)
    return read_yaml(path, Grid).changes(config)


def changes(config: RunConfig, config_dir: Path | None, most: int | None) -> list[Changes]:
    """The user's whole grid, or the first `most` of the built-in one, or the defaults alone."""
    name = f"{config.method.name}.yaml"
    user_grid = config_dir / "grid" / name if config_dir else None
    if user_grid and user_grid.exists():
        path, most = user_grid, None
    else:
        path = _built_in(config) / name
    if not path.exists():
        return [{}]
    grid = read_yaml(path, Grid)
    try:
        return grid.changes(config)[:most]
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _times(value: Any, factor: float) -> Any:
    if factor == 1:
        return value
    if not isinstance(value, int | float):
        raise UsageError(f"A factor needs a number to multiply, and the setting is {value}.")
    if isinstance(value, int):
        return max(round(value * factor), 1)
    return float(f"{value * factor:.4g}")
