"""Saves a sweep's winning settings for later runs. A user's file beats a shipped one."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from ppds_bench.config.files import read_yaml
from ppds_bench.config.settings import RunConfig
from ppds_bench.core import UsageError
from ppds_bench.core.registry import CONFIGS
from ppds_bench.store import added_settings

FORMAT = 3


@dataclass(frozen=True)
class Origin:
    """The private data and the fit on which a winner was chosen."""

    data: str
    """A token for that data in that store. Without the store it shows nothing."""
    fit: str


@dataclass(frozen=True)
class Winner:
    format: int
    chosen_on: str
    settings: dict[str, Any]
    origin: Origin | None = None
    check: str | None = None
    """A hash of the rest, as ppds wrote it. It comes last, so a file that was cut has none."""

    def hashed(self) -> str:
        content = json.dumps(asdict(replace(self, check=None)))
        return hashlib.sha256(content.encode()).hexdigest()[:16]


def path_of(config: RunConfig, config_dir: Path, token: str = "") -> Path:
    """A winner's path, which names its method, data, budget, profile, warp and noise.

    People commit these files, so private data goes by its `token`, and never by its hash.
    """
    parts = [config.method.name, config.dataset.name]
    if token:
        parts.append(token)
    budget = f"eps{config.eps:g}-delta{config.delta:g}-fraction{config.fraction:g}"
    parts += [config.scenario or budget, config.profile]
    if config.augment != "none":
        parts.append(config.augment)
    if config.noise == "authors":
        parts.append("authors")
    return config_dir / "tuned" / (re.sub(r"[^\w.+-]", "_", "-".join(parts)) + ".yaml")


def as_text(config: RunConfig, chosen_on: str, origin: Origin | None = None) -> str:
    return _written(Winner(FORMAT, chosen_on, config.method.settings, origin))


def of_changes(changes: dict[str, Any]) -> str:
    """The text of a shipped winner, which holds only what differs from the defaults."""
    return _written(Winner(FORMAT, "selection", changes))


def _written(winner: Winner) -> str:
    return OmegaConf.to_yaml(asdict(replace(winner, check=f"sha256-{winner.hashed()}")))


def in_use(config: RunConfig, config_dir: Path | None, token: str = "") -> Path | None:
    """The file of the winner that this run uses, if there is one."""
    if not config.tuned:
        return None
    folders = [config_dir, None if config.dataset.from_user else CONFIGS]
    paths = (path_of(config, folder, token) for folder in folders if folder)
    return next((path for path in paths if path.exists()), None)


def is_shipped(path: Path) -> bool:
    return path.parent == CONFIGS / "tuned"


def winners_for_data_name(config: RunConfig, config_dir: Path | None) -> list[Path]:
    """The winners for this run's settings on any private data of this name, in any store."""
    if not (config_dir and config.tuned):
        return []
    marked = path_of(config, config_dir, "TOKEN")
    found = [
        *marked.parent.glob(marked.name.replace("TOKEN", "?" * 8)),
        path_of(config, config_dir),
    ]
    return sorted(path for path in found if path.exists())


def read(path: Path) -> Winner:
    winner = read_yaml(path, Winner)
    if winner.format > FORMAT:
        raise UsageError(f"{path} has format {winner.format}, from a newer ppds. Upgrade ppds.")
    if winner.format > 1 and not re.fullmatch(r"sha256-\w{16}", winner.check or ""):
        raise UsageError(
            f"{path} is cut short. Delete it and save the winner again, or run with tuned=false."
        )
    return winner


def is_edited(path: Path) -> bool:
    """Whether the user may have edited the file. One of format 1 counts as edited."""
    try:
        winner = read(path)
    except UsageError:
        return True
    return path.read_text("utf-8") != _written(winner)


def applied(config: RunConfig, path: Path | None) -> RunConfig:
    """The config with a saved winner's settings, apart from those that the user typed."""
    if not path:
        return config
    winner = read(path)
    if unknown := winner.settings.keys() - config.method.settings.keys():
        raise UsageError(
            f"{path} sets {min(unknown)}, which {config.method.name} does not have. "
            "Correct the file, or run with tuned=false."
        )
    typed = {name.removeprefix("method.") for name in (*config.typed, *config.typed_sampling)}
    settings = winner.settings
    if winner.format < FORMAT:  # It won with the networks that it had.
        settings = added_settings.method_settings(config.method.name, settings)
    changed = config.with_settings({k: v for k, v in settings.items() if k not in typed})
    method = replace(changed.method, defaults=config.method.defaults + winner.hashed())
    return replace(changed, method=method)
