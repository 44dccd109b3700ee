"""Every method, scorer, metric, dataset and kind of data, by name. Finding one imports nothing.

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
from ppds_bench.core.names import match, normalise_name

PartType = Literal["method", "scorer", "metric", "dataset", "kind"]

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


@dataclass(frozen=True)
class Entry:
    part_type: PartType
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

    def takes(self, kind: str) -> bool:
        """Whether a built-in works on this kind of data.

        Its file lists its kinds under `takes`, or says `all`. Without that key it takes the
        default kind, and each kind for which the file has a section. A method also takes each kind
        whose own file names one of those under `methods_of`.
        """
        if self.part_type == "method" and (base := methods_of(kind)) and self.takes(base):
            return True
        if "takes" in self.fields:
            return self.fields["takes"] == "all" or kind in self.fields["takes"]
        return kind == default_kind() or kind in self.fields

    def for_kind(self, kind: str) -> Json:
        """A built-in's fields for this kind of data."""
        return self.fields | self.fields.get(kind, {})


def methods_of(kind: str) -> str | None:
    """The other kind of data whose methods work on this kind's `modelled_records`, if any."""
    entry = built_in("kind").get(kind)
    return entry.fields.get("methods_of") if entry else None


def default_kind() -> str:
    """The kind of data of a part that names none."""
    return next(iter(built_in("kind")))


@functools.cache
def built_in(part_type: PartType) -> dict[str, Entry]:
    """The built-in entries by name, in the `order` that their files give."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    paths = sorted((CONFIGS / part_type).glob("[!.]*.yaml"))
    found = [Entry(part_type, path.stem, yaml.load(path.read_bytes(), loader)) for path in paths]
    return {e.name: e for e in sorted(found, key=lambda e: e.fields.get("order", math.inf))}


def groups(part_type: PartType, kind: str | None = None) -> dict[str, list[str]]:
    """Each group's members, such as the SoK's 13 scorers under `all`.

    A group of methods or datasets has one meaning. The other groups follow the `kind` of data.
    """
    found: dict[str, list[str]] = {}
    kinds = [kind or default_kind()]
    if part_type in ("method", "dataset"):
        kinds = list(built_in("kind"))
    elif part_type != "kind":
        found["all"] = []
    for name, member in built_in(part_type).items():
        taken = filter(member.takes, kinds)
        for group in dict.fromkeys(
            g for each in taken for g in member.for_kind(each).get("groups", ())
        ):
            found.setdefault(group, []).append(name)
    return found


def names(part_type: PartType, config_dir: Path | None = None) -> list[str]:
    """Those of the built-ins, then those of the plug-ins."""
    found = dict.fromkeys(map(normalise_name, groups(part_type)), "")
    for name in [
        *built_in(part_type),
        *(plugin.name for plugin in _plugins(part_type, config_dir)),
    ]:
        found.setdefault(normalise_name(name), name)
    return [name for name in found.values() if name]


def expand(
    part_type: PartType,
    typed: Iterable[str],
    config_dir: Path | None,
    noun: str,
    kind: str | None = None,
) -> list[str]:
    """Names and groups as people type them → names, in the order of the tables."""
    known, grouped = names(part_type, config_dir), groups(part_type, kind)
    chosen = [match(text, [*grouped, *known], noun) for text in typed]
    members = {name for choice in chosen for name in grouped.get(choice, [choice])}
    return [name for name in known if name in members]


def entry(part_type: PartType, name: str, config_dir: Path | None = None) -> Entry:
    """Look up one entry. No plug-in can replace a built-in, or another plug-in."""
    rivals = [
        plugin
        for plugin in _plugins(part_type, config_dir)
        if normalise_name(plugin.name) == normalise_name(name)
    ]
    if name in built_in(part_type):
        for rival in rivals:
            clash = f"The name {name!r} is built in, so {rival.origin} cannot use it."
            if rival.file:
                raise UsageError(f"{clash} Rename that file.")
            _warn_once(f"Warning. {clash} Its {part_type} is ignored.")
        return built_in(part_type)[name]
    if not rivals:
        raise UsageError(f"There is no {part_type} {name!r}. `ppds list` shows what can be chosen.")
    if len(rivals) > 1:
        origins = " and ".join(rival.origin for rival in rivals)
        raise UsageError(f"The {part_type} {name!r} is named by {origins}. Rename one.")
    return rivals[0]


def _plugins(part_type: PartType, config_dir: Path | None) -> list[Entry]:
    files = sorted((config_dir / part_type).glob("[!.]*")) if config_dir else []
    files = [path for path in files if path.suffix.lower() in (".yaml", ".yml")]
    folders = tuple((p, p.stat().st_mtime_ns) for p in map(Path, sys.path) if p.exists())
    return [Entry(part_type, path.stem, origin=str(path), file=path) for path in files] + [
        Entry(part_type, p.name, {"target": p.value}, f"the package {p.dist and p.dist.name}")
        for p in _entry_points(folders)
        if p.group == f"ppds.{part_type}s"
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
