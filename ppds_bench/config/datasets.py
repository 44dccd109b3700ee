"""Finds a run's dataset, its kind of data and its `data.*` options."""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from ppds_bench.config import plugins
from ppds_bench.config.settings import DatasetSpec
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.errors import refuse
from ppds_bench.core.facts import RECORD, ReadOptions
from ppds_bench.core.interfaces.dataset import Supplier
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.core.names import match, normalise_name
from ppds_bench.core.sources import DataObject, Source
from ppds_bench.data import made_up
from ppds_bench.data.user_data import UserData


@dataclass(frozen=True)
class UserSource:
    """Where a user's data comes from: files, or a plug-in's function."""

    name: str | None
    """None for the files of --train, which are named after their path."""
    train: Source | None = None
    test: Source | None = None
    supplier: Supplier | None = None
    public: bool = False

    def read(self, kind: Kind, options: ReadOptions) -> UserData[Any]:
        for source in (self.train, self.test):
            if isinstance(source, DataObject) and not kind.reader.accepts(source):
                raise UsageError(
                    f"{source} cannot be read as {kind.noun}. Save it, and give the file's path."
                )
        if self.train:
            return kind.reader.load(self.train, self.test, options, private=not self.public)
        assert self.name and self.supplier
        if options.unit:
            raise UsageError(
                f"The dataset {self.name!r} comes from a function, which names no people."
            )
        return kind.reader.supplied(self.name, self.supplier, private=not self.public)


class ResolvedDataset(NamedTuple):
    """A dataset, with the defaults that it gives to a run."""

    dataset: DatasetSpec
    options: ReadOptions
    samples: int
    """The most that are drawn by default."""
    warp_strength: float
    has_test: bool = True


def user_source(
    name: str | None, train: Source | None, test: Source | None, config_dir: Path | None
) -> UserSource | None:
    """That of --train or of a plug-in's dataset. None for a built-in dataset, or for no name."""
    if train:
        return UserSource(None, train, test)
    if not name or not registry.entry("dataset", name, config_dir).origin:
        return None
    given = plugins.config_fields("dataset", name, config_dir)
    return UserSource(
        name, given.get("train"), given.get("test"), given.get("read"), given["public"]
    )


def known_kinds(chosen: Collection[str], config_dir: Path | None) -> list[Kind]:
    """The built-in kinds, the installed ones that load, and those of the config folder if `chosen`.

    That folder may have come with an export, so none of its code is imported unasked.
    """
    kinds = []
    for name in registry.names("kind", config_dir):
        if normalise_name(name) in map(normalise_name, chosen):
            kinds.append(plugins.kind(name, config_dir))
        elif name in registry.names("kind"):
            with contextlib.suppress(UsageError):
                kinds.append(plugins.kind(name, None))
    return kinds


def setting_names(kinds: Sequence[Kind]) -> list[str]:
    """The `data.*` settings that can be typed."""
    options = [kind.reader.options_type for kind in kinds]
    names = (f.name for each in options for f in fields(each) if f.name not in each.ONLY_IN_FILE)
    return [f"data.{name}" for name in dict.fromkeys([*names, "kind"])]


def _given(kind: Kind, settings: Json) -> list[str]:
    """The options of this kind, other than the shared ones, that have a value."""
    shared = {field.name for field in fields(ReadOptions)}
    names = (field.name for field in fields(kind.reader.options_type) if field.name not in shared)
    return [name for name in names if settings.get(name) not in (None, "auto")]


def _shared(kinds: Sequence[Kind]) -> set[str]:
    """The options of the kinds that build on no other, such as images and tables."""
    bases = (other.reader.options_type for other in kinds if not other.builds_on)
    return {field.name for base in bases for field in fields(base)}


def stated_kind(kinds: Sequence[Kind], settings: Json) -> Kind | None:
    """The kind that `data.kind` names, in the singular or the plural."""
    known = {name: kind for kind in kinds for name in (kind.name, kind.name.removesuffix("s"))}
    return known.get(match(str(settings.get("kind", "auto")), ["auto", *known], "kind of data"))


def detected_kind(
    path: Source | None, kinds: Sequence[Kind], takes: Sequence[str], settings: Json
) -> Kind:
    """The kind of data at `path`: by its format, by the settings and the method, or by its content.

    A later kind is asked first where it may claim a special case of an earlier one's files.
    """
    if not path:
        return kinds[0]
    unit = settings.get("unit")
    for kind in kinds:
        is_only_taker = list(takes) == [kind.name]
        if kind.builds_on and (is_only_taker or set(_given(kind, settings)) - _shared(kinds)):
            return kind
    if isinstance(path, DataObject):
        accepting = (k for k in reversed(kinds) if k.reader.accepts(path) and not k.builds_on)
        return next(accepting, next((kind for kind in kinds if kind.name in takes), kinds[0]))
    for kind in reversed(kinds):
        if kind.reader.owns(path):
            return kind
    for kind in kinds:
        if kind.builds_on and kind.name in takes and kind.reader.resembles(path, unit):
            return kind
    for kind in reversed(kinds):
        if not kind.builds_on and (_given(kind, settings) or list(takes) == [kind.name]):
            return kind
    for kind in kinds:
        if kind.name in takes and kind.reader.resembles(path, unit):
            return kind
    return kinds[0]


def options_of(kind: Kind, kinds: Sequence[Kind], settings: Json) -> ReadOptions:
    """The validated options, or an error if one of the settings is for another kind."""
    names = [field.name for field in fields(kind.reader.options_type)]
    for other in kinds:
        if unfit := [name for name in _given(other, settings) if name not in names]:
            raise UsageError(
                f"data.{unfit[0]} does not apply to {kind.name}. Drop it, or set data.kind."
            )
    return kind.reader.options_type.parsed({n: settings[n] for n in names if n in settings})


def built_in(name: str | None, kind: Kind, options: ReadOptions) -> ResolvedDataset:
    """The built-in dataset of this name, or else the kind's made-up records."""
    if not name:
        schema = kind.made_up.schema
        return ResolvedDataset(
            DatasetSpec(made_up.DATASET, kind, schema), options, schema.size, 0.0
        )
    given = registry.built_in("dataset")[name].fields
    schema, options = kind.reader.built_in(name, given, options)
    dataset = DatasetSpec(name, kind, schema)
    return ResolvedDataset(
        dataset, options, given.get("samples", 60_000), given.get("warp_strength", 0.0)
    )


def of_user(
    source: UserSource, kind: Kind, options: ReadOptions, says_record: bool
) -> ResolvedDataset:
    """A user's dataset, with its exact facts. `says_record` is for `data.unit=record`."""
    data = source.read(kind, options)
    if says_record:
        _refuse_column_named_record(data.train.column_names, kind)
    if options.unit and not data.train.has_people:
        raise UsageError(
            f"This data names no people, so data.unit={options.unit} cannot protect them. "
            f"If each {kind.record} is another person, use data.unit=record."
        )
    problems: list[str] = []
    report = refuse if source.public else problems.append
    facts = kind.reader.exact_facts(data, options, not source.public, report)
    if exposed := set(facts.with_origin("read")) - set(facts.LEARNABLE):
        raise UsageError(f"The kind {kind.name} reads {min(exposed)} and cannot learn it within ε.")
    dataset = DatasetSpec(
        source.name or data.name,
        kind,
        facts.schema,
        data.digest,
        source.public,
        facts,
        problems=tuple(problems),
    )
    has_test = bool(data.test or options.test_share)
    return ResolvedDataset(dataset, options, facts.schema.MOST_VALUES, kind.warp_strength, has_test)


def _refuse_column_named_record(names: Sequence[str], kind: Kind) -> None:
    for name in names:
        if name.strip().lower() == RECORD:
            raise UsageError(
                f"data.unit=record means that each {kind.record} is another person, but the data "
                f"also has a column named {name!r}.\nRename that column. If it names the people, "
                "give its new name as data.unit."
            )
