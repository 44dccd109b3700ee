"""What can be chosen."""

from typing import Any

from ppds_bench.config.compose import choices, compose_run, read_choice
from ppds_bench.core.protocol import CLASSIFIERS

FORMAT = 1


def everything() -> dict[str, Any]:
    return {
        "format": FORMAT,
        "methods": {name: read_choice("method", name)["summary"] for name in choices("method")},
        "datasets": {name: read_choice("dataset", name)["summary"] for name in choices("dataset")},
        "scenarios": {name: read_choice("scenario", name) for name in choices("scenario")},
        "profiles": choices("profile"),
        "classifiers": list(CLASSIFIERS),
    }


def method_settings(name: str) -> dict[str, Any]:
    """A method's settings under each profile."""
    specs = {p: compose_run([f"method={name}", f"profile={p}"]).method for p in choices("profile")}
    settings = {profile: spec.settings for profile, spec in specs.items()}
    return {"format": FORMAT, "method": specs["fast"].name, "settings": settings}
