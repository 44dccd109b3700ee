"""What can be chosen."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ppds_bench.config.compose import choices, compose_run, describe_plugin, methods, read_choice
from ppds_bench.core import UsageError
from ppds_bench.core.metrics import METRICS
from ppds_bench.core.protocol import CLASSIFIERS

FORMAT = 1


def everything(config_dir: Path | None = None) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "methods": {name: _summary(name, config_dir) for name in methods(config_dir)},
        "datasets": {name: read_choice("dataset", name)["summary"] for name in choices("dataset")},
        "scenarios": {name: read_choice("scenario", name) for name in choices("scenario")},
        "profiles": choices("profile"),
        "classifiers": list(CLASSIFIERS),
        "metrics": {name: asdict(metric) for name, metric in METRICS.items()},
    }


def _summary(name: str, config_dir: Path | None) -> str:
    try:
        plugin = describe_plugin(name, config_dir)
    except UsageError as error:
        return f"Broken. {error}"
    return f"Plug-in: {plugin['summary']}" if plugin else read_choice("method", name)["summary"]


def method_settings(name: str, config_dir: Path | None = None, eps: float = 10) -> dict[str, Any]:
    """A method's settings under each profile."""
    specs = {
        p: compose_run(
            [f"method={name}", f"profile={p}", f"eps={eps}"], config_dir=config_dir
        ).method
        for p in choices("profile")
    }
    settings = {profile: spec.settings for profile, spec in specs.items()}
    return {"format": FORMAT, "method": specs["fast"].name, "settings": settings}
