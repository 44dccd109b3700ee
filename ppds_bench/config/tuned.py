"""A sweep's winner as a file of the user's config folder, which later runs of its cell use."""

import re
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from ppds_bench.config.files import read_yaml
from ppds_bench.config.settings import RunConfig
from ppds_bench.core import UsageError

FORMAT = 1


@dataclass(frozen=True)
class Winner:
    format: int
    chosen_on: str
    settings: dict[str, Any]


def path_of(config: RunConfig, config_dir: Path) -> Path:
    """The name holds all that a winner is good for: method, data, budget, profile and warp.

    People commit these files, so a user's data goes by its name, and never by its hash.
    """
    parts = [config.method.name, config.dataset.name]
    budget = f"eps{config.eps:g}-delta{config.delta:g}-fraction{config.fraction:g}"
    parts += [config.scenario or budget, config.profile]
    parts += [] if config.augment == "none" else [config.augment]
    return config_dir / "tuned" / (re.sub(r"[^\w.+-]", "_", "-".join(parts)) + ".yaml")


def as_text(config: RunConfig, chosen_on: str) -> str:
    return OmegaConf.to_yaml(asdict(Winner(FORMAT, chosen_on, config.method.settings)))


def in_use(config: RunConfig, config_dir: Path | None) -> Path | None:
    path = config_dir and path_of(config, config_dir)
    return path if path and config.tuned and path.exists() else None


def applied(config: RunConfig, config_dir: Path | None, typed: Collection[str]) -> RunConfig:
    """The config with its saved winner's settings, apart from those that the user `typed`."""
    if not (path := in_use(config, config_dir)):
        return config
    winner = read_yaml(path, Winner)
    if winner.format != FORMAT:
        raise UsageError(f"{path} has format {winner.format}, from a newer ppds. Upgrade ppds.")
    if unknown := winner.settings.keys() - config.method.settings.keys():
        raise UsageError(
            f"{path} sets {min(unknown)}, which {config.method.name} does not have. "
            "Correct the file, or run with tuned=false."
        )
    return config.with_settings(
        {k: v for k, v in winner.settings.items() if f"method.{k}" not in typed}
    )
