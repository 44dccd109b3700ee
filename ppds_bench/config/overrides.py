"""Parses the `key=value` settings of a command line."""

import json
from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml

from ppds_bench.core import UsageError, registry
from ppds_bench.core.interfaces.kind import built_in_kind

if TYPE_CHECKING:
    from hydra.core.override_parser.types import Override

_TEXT, _TEXTS = str | None, tuple[str, ...] | None
_EXECUTOR = dict.fromkeys(
    (
        *("gpu_partition", "cpu_partition", "account", "qos"),
        *("gpu_constraint", "cpu_constraint", "gpu_type"),
    ),
    _TEXT,
) | {"setup": _TEXTS}


def _type_of(key: str) -> object:
    section, _, name = key.partition(".")
    if section == "data":
        options = (built_in_kind(kind).reader.options_type for kind in registry.built_in("kind"))
        return next((f.type for each in options for f in fields(each) if f.name == name), None)
    return _EXECUTOR.get(name) if section == "executor" else None


def is_text(key: str) -> bool:
    """Whether a setting holds names that users chose, which are never parsed as numbers."""
    return _type_of(key) in (_TEXT, _TEXTS)


def split(overrides: Sequence[str]) -> dict[str, str]:
    """Parse `key=value` overrides into a dictionary of texts, refusing a repeated key."""
    typed: dict[str, str] = {}
    seen = set()
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key or not text:
            raise UsageError(f"{override!r} is not a setting. Write key=value, without spaces.")
        spelling = key.lower().replace("-", "").replace("_", "")
        if spelling in seen:
            raise UsageError(f"{key} is set twice. Keep one.")
        if spelling in ("datadir", "store", "jobs", "train", "test", "configdir"):
            raise UsageError(f"{key} is an option: write --{key.replace('_', '-')} {text}.")
        seen.add(spelling)
        typed[key] = text
    return typed


def _unreadable(key: str, text: str) -> UsageError:
    return UsageError(f"Cannot read {key}={text}. Check its brackets and quotes.")


def parsed_override(key: str, text: str) -> "Override":
    # Hydra is imported late, since the commands that work on an export parse no setting.
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    try:
        return OverridesParser.create().parse_override(f"value={text}")
    except HydraException:
        raise _unreadable(key, text) from None


def parsed_value(key: str, text: str) -> Any:
    if is_text(key) and text != "null":
        is_quoted = key.startswith("executor.") and text[0] in "'\""
        if not (is_quoted or _type_of(key) == _TEXTS):
            return text
        try:
            return yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:
            raise _unreadable(key, text) from None
    parsed = parsed_override(key, text)
    if parsed.is_sweep_override():
        raise UsageError(
            f"{key}={text} gives several values, and a run takes one. "
            "Write decimals with a point, and lists in brackets: [a,b]."
        )
    return parsed.value()


def typed_as(value: object) -> str:
    """A value as it is typed on the command line."""
    if isinstance(value, list | tuple | np.ndarray):
        items = (
            json.dumps(v, ensure_ascii=False) if isinstance(v, str) else typed_as(v) for v in value
        )
        return f"[{','.join(items)}]"
    return "null" if value is None else str(value)
