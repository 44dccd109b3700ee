"""Every method, scorer, metric and dataset, by name. Finding one imports nothing.

A built-in one is a file under configs/. A plug-in is a file in the user's config folder, or an
entry point of an installed package.
"""

import functools
import importlib.metadata
import logging
import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import yaml

from ppds_bench.core import Json, UsageError
from ppds_bench.core.names import match, plain
from ppds_bench.core.records import DataKind

PartType = Literal["method", "scorer", "metric", "dataset"]

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


@dataclass(frozen=True)
class Entry:
    kind: PartType
    name: str
    fields: Json = field(default_factory=dict)
    """A built-in's config file, or an entry point's `target`."""
    origin: str = ""
    """The file or the package that names a plug-in."""
    file: Path | None = None
    """A plug-in's file, which is read only if it is chosen, so that a broken one harms no other."""

    @property
    def groups(self) -> list[str]:
        """Only built-ins are in groups, so that installing a package changes no command."""
        return list(self.fields.get("groups", ()))

    @property
    def takes(self) -> list[DataKind]:
        """Images, unless a built-in's file says otherwise or has a section for `tables`."""
        if "takes" in self.fields:
            return list(self.fields["takes"])
        return ["images", "tables"] if "tables" in self.fields else ["images"]

    def on(self, data: DataKind) -> Json:
        """A built-in's fields for this kind of data."""
        return self.fields | (self.fields.get("tables", {}) if data == "tables" else {})


@functools.cache
def built_in(kind: PartType) -> dict[str, Entry]:
    """In the `order` that their files give, which is that of lists and tables."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    paths = sorted((CONFIGS / kind).glob("[!.]*.yaml"))
    found = [Entry(kind, path.stem, yaml.load(path.read_bytes(), loader)) for path in paths]
    return {e.name: e for e in sorted(found, key=lambda e: e.fields.get("order", math.inf))}


def groups(kind: PartType, data: DataKind = "images") -> dict[str, list[str]]:
    """Each group's members, such as the SoK's 13 scorers under `all`.

    A group of methods or datasets has one meaning. The other groups follow the data.
    """
    found: dict[str, list[str]] = {}
    for name, member in built_in(kind).items():
        sorts = [sort for sort in member.takes if sort == data or kind in ("method", "dataset")]
        for group in dict.fromkeys(g for sort in sorts for g in member.on(sort).get("groups", ())):
            found.setdefault(group, []).append(name)
    return found


def names(kind: PartType, config_dir: Path | None = None) -> list[str]:
    """Those of the built-ins, then those of the plug-ins."""
    found = dict.fromkeys(map(plain, groups(kind)), "")
    for name in [*built_in(kind), *(plugin.name for plugin in _plugins(kind, config_dir))]:
        found.setdefault(plain(name), name)
    return [name for name in found.values() if name]


def expand(
    kind: PartType,
    typed: Iterable[str],
    config_dir: Path | None,
    noun: str,
    data: DataKind = "images",
) -> list[str]:
    """Names and groups as people type them → names, in the order of the tables."""
    known, grouped = names(kind, config_dir), groups(kind, data)
    chosen = [match(text, [*grouped, *known], noun) for text in typed]
    members = {name for choice in chosen for name in grouped.get(choice, [choice])}
    return [name for name in known if name in members]


def entry(kind: PartType, name: str, config_dir: Path | None = None) -> Entry:
    """One of `names`. No plug-in can replace a built-in, or another plug-in."""
    rivals = [plugin for plugin in _plugins(kind, config_dir) if plain(plugin.name) == plain(name)]
    if name in built_in(kind):
        for rival in rivals:
            clash = f"The name {name!r} is built in, so {rival.origin} cannot use it."
            if rival.file:
                raise UsageError(f"{clash} Rename that file.")
            _warn_once(f"Warning. {clash} Its {kind} is ignored.")
        return built_in(kind)[name]
    if not rivals:
        raise UsageError(f"There is no {kind} {name!r}. `ppds list` shows what can be chosen.")
    if len(rivals) > 1:
        origins = " and ".join(rival.origin for rival in rivals)
        raise UsageError(f"The {kind} {name!r} is named by {origins}. Rename one.")
    return rivals[0]


def _plugins(kind: PartType, config_dir: Path | None) -> list[Entry]:
    files = sorted((config_dir / kind).glob("[!.]*")) if config_dir else []
    files = [path for path in files if path.suffix.lower() in (".yaml", ".yml")]
    folders = tuple((p, p.stat().st_mtime_ns) for p in map(Path, sys.path) if p.exists())
    return [Entry(kind, path.stem, origin=str(path), file=path) for path in files] + [
        Entry(kind, p.name, {"target": p.value}, f"the package {p.dist and p.dist.name}")
        for p in _entry_points(folders)
        if p.group == f"ppds.{kind}s"
    ]


@functools.lru_cache(maxsize=1)
def _entry_points(folders: object) -> list[importlib.metadata.EntryPoint]:
    """The search is slow, so it is repeated only when an import folder has changed."""
    points = importlib.metadata.entry_points()
    ours = sorted(group for group in points.groups if group.startswith("ppds."))
    return [point for group in ours for point in points.select(group=group)]


@functools.cache
def _warn_once(text: str) -> None:
    logging.getLogger(__name__).warning(text)
