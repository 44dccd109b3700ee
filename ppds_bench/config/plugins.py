"""Users' methods: classes named by an entry point, or by a file in the config folder.

Finding them imports nothing, so a broken one fails only the commands that choose it.
"""

import dataclasses
import functools
import importlib.metadata
import inspect
import json
import logging
import pkgutil
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pydantic
from omegaconf import OmegaConf

from ppds_bench.config import fingerprint
from ppds_bench.config.settings import validated
from ppds_bench.core import UsageError
from ppds_bench.core.names import match, plain

ENTRY_POINTS = "ppds.methods"


class _File(pydantic.BaseModel, extra="forbid", strict=True):
    target: str
    summary: str | None = None
    version: int = 1
    settings: dict[str, Any] = {}
    profiles: dict[str, dict[str, Any]] = {}
    samples: dict[str, int] = {}


@dataclasses.dataclass(frozen=True)
class Plugin:
    name: str
    origin: str
    """The file or the package that names it."""
    source: Path | str
    """That file, or the entry point's target."""

    def describe(self, profiles: Collection[str]) -> dict[str, Any]:
        """What a file of configs/method says of a built-in. This imports the user's code."""
        try:
            return self._describe(profiles)
        except UsageError as error:
            problem = str(error)
        except pydantic.ValidationError as errors:
            first = errors.errors()[0]
            problem = f"{'.'.join(map(str, first['loc'])) or 'Its content'}: {first['msg']}."
        except ModuleNotFoundError as error:
            problem = f"{error}. Install it, or add its folder to PYTHONPATH."
        except (Exception, SystemExit) as error:  # The user's code may raise anything.
            problem = " ".join(f"{type(error).__name__}: {error}".split())
        raise UsageError(f"Cannot load the method {self.name!r} from {self.origin}. {problem}")

    def _describe(self, profiles: Collection[str]) -> dict[str, Any]:
        if not re.fullmatch(r"\w[\w.-]*", self.name):
            raise UsageError("Name it with letters, digits, hyphens and underscores.")
        if isinstance(self.source, Path):
            file = _File.model_validate(OmegaConf.to_container(OmegaConf.load(self.source)))
        else:
            file = _File(target=self.source)
        kind = _method_class(file.target)
        fields = {field.name: field for field in dataclasses.fields(kind) if field.init}

        def known(settings: dict[str, Any]) -> dict[str, Any]:
            named = {match(key, fields, "setting"): value for key, value in settings.items()}
            return dict(json.loads(json.dumps(named)))

        settings = known(_defaults(fields.values())) | known(file.settings)
        if missing := [name for name in fields if name not in settings]:
            raise UsageError(f"Give the setting {missing[0]!r} a default.")
        by_profile: dict[str, dict[str, Any]] = {}
        # A file's settings beat all that the class says, its profiles included.
        for name, changes in getattr(kind, "profiles", {}).items():
            by_profile[match(name, profiles, "profile")] = known(changes) | known(file.settings)
        for name, changes in file.profiles.items():
            by_profile.setdefault(match(name, profiles, "profile"), {}).update(known(changes))
        for changes in ({}, *by_profile.values()):
            validated(kind, settings | changes, prefix="method.")
        return {
            "target": file.target,
            "version": fingerprint.version(kind, file.version),
            "summary": file.summary or inspect.cleandoc(kind.__doc__ or "").partition("\n")[0],
            "settings": settings,
            "profiles": by_profile,
            "samples": {match(name, profiles, "profile"): n for name, n in file.samples.items()},
        }


def find(config_dir: Path | None) -> list[Plugin]:
    files = sorted((config_dir / "method").glob("[!.]*")) if config_dir else []
    named = [Plugin(p.stem, str(p), p) for p in files if p.suffix.lower() in (".yaml", ".yml")]
    return named + [
        Plugin(point.name, f"the package {point.dist and point.dist.name}", point.value)
        for point in importlib.metadata.entry_points(group=ENTRY_POINTS)
    ]


def choose(name: str, plugins: Collection[Plugin], built_in: Collection[str]) -> Plugin | None:
    """The plug-in of this name, or None for a built-in method, which none can replace."""
    rivals = [plugin for plugin in plugins if plain(plugin.name) == plain(name)]
    if name in built_in:
        for rival in rivals:
            clash = f"The name {name!r} is built in, so {rival.origin} cannot use it."
            if isinstance(rival.source, Path):
                raise UsageError(f"{clash} Rename that file.")
            _warn_once(f"Warning. {clash} Its method is ignored.")
        return None
    if len(rivals) > 1:
        origins = " and ".join(rival.origin for rival in rivals)
        raise UsageError(f"The method {name!r} is named by {origins}. Rename one.")
    return rivals[0]


@functools.cache
def _warn_once(text: str) -> None:
    logging.getLogger(__name__).warning(text)


def _method_class(target: str) -> Any:
    kind = pkgutil.resolve_name(target)
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        raise UsageError(f"{target} is not a dataclass. Add @dataclass(frozen=True).")
    if not hasattr(kind, "cpu_only"):
        raise UsageError(f"{target} must derive from ppds_bench.Method.")
    for name in ("plan", "fit", "sample"):
        if not hasattr(kind, name) or getattr(kind, name).__module__ == "ppds_bench.methods.base":
            raise UsageError(f"{target} must define {name}().")
    return kind


def _defaults(fields: Collection[dataclasses.Field[Any]]) -> dict[str, Any]:
    missing = dataclasses.MISSING
    made = {
        f.name: f.default if f.default_factory is missing else f.default_factory() for f in fields
    }
    return {name: value for name, value in made.items() if value is not missing}
