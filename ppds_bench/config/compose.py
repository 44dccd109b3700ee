"""Builds a run's settings: Hydra composes the config files, and the overrides are then applied."""

import copy
import functools
import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from omegaconf import OmegaConf

from ppds_bench.config import authors, datasets, defaults, plugins, tuned
from ppds_bench.config.files import choices
from ppds_bench.config.overrides import parsed_value, split
from ppds_bench.config.scenarios import nearest_scenario, scenario_of
from ppds_bench.config.settings import RunConfig, RunSettings
from ppds_bench.core import Json, UsageError, gaussian_dp, registry
from ppds_bench.core.facts import RECORD
from ppds_bench.core.interfaces.kind import OPTIONAL_SETTINGS, Kind
from ppds_bench.core.names import match
from ppds_bench.core.registry import CONFIGS
from ppds_bench.core.settings import validated
from ppds_bench.core.sources import Source
from ppds_bench.data import schema_file

GROUPS = ("method", "dataset", "scenario", "profile")
SECTIONS = ("evaluation", "attack")
_PART_TYPES: dict[str, registry.PartType] = {"method": "method", "dataset": "dataset"}
_CHOICES = {
    "device": ["auto", "cpu", "cuda"],
    "augment": ["none", "warp"],
    "noise": ["calibrated", "authors"],
}
_UNUSED = {"augment": "none", "balanced": False, "noise": "calibrated"}
"""The values at which optional settings do nothing, and so suit every kind of data."""
_IDS = ("fit", "facts")
"""These settings stay texts, since an id may look like the number 12e4."""
_FIT_SETTINGS = ("scenario", "profile", "eps", "delta", "noise", "seed", "tuned", "facts")
"""Beside the `method.*` settings and the data, these decide what is fitted."""


def compose_run(
    overrides: Sequence[str],
    *,
    config_dir: Path | None = None,
    train: Source | None = None,
    test: Source | None = None,
    schema: Path | None = None,
    stored: Json | None = None,
    needs_method: bool = True,
    guesses: bool = False,
) -> RunConfig:
    """The validated settings of one run, from the config files and command-line overrides.

    Typed `data.*` settings beat those of the `schema` file, which beat the `stored` ones. The
    order of the steps decides which of several mistakes is reported. `guesses` is for a draft.
    """
    typed = split(overrides)
    if train and "dataset" in map(str.lower, typed):
        raise UsageError("Both dataset= and --train name the data. Keep one.")
    chosen = _pop_groups(typed, config_dir)
    name, takes = chosen.get("method", ""), registry.names("kind", config_dir)
    if name:
        takes = plugins.config_fields("method", name, config_dir)["takes"]
    source = datasets.user_source(chosen.get("dataset"), train, test, config_dir)
    named_kinds = [text for key, text in typed.items() if key.lower() == "data.kind"]
    if name and name not in registry.built_in("method"):
        named_kinds += takes
    kinds = datasets.known_kinds([*named_kinds, (stored or {}).get("kind", "")], config_dir)
    stated = _pop_data_settings(typed, schema, kinds)
    data = (stored or {}) | stated
    tree: Json = _compose(chosen) | {"unit_stated": data.get("unit") is not None}
    says_record = bool(source) and str(stated.get("unit")).lower() == RECORD
    if says_record:
        data["unit"] = None

    kind = _kind(chosen.get("dataset"), source, kinds, takes, data)
    if kind.name not in takes:
        raise defaults.wrong_kind_error("method", name, kind)
    if guesses and train:
        data = kind.reader.guessed_settings(train, data) | data
    options = datasets.options_of(kind, kinds if data else (), data)
    method = _method(name, kind, tree["profile"], config_dir)
    program = method.pop("program", None)
    given = _apply_overrides(tree, method, typed, chosen)
    if needs_method and not name:
        listed = ", ".join(registry.names("method", config_dir))
        raise UsageError(f"Name a method, as in method=dp_gmm: {listed}.")
    _note_typed(tree, method, given)
    if program and "samples" in given:
        tree["typed"] |= program.sized(given["samples"])

    if source:
        found = datasets.of_user(source, kind, options, says_record)
    else:
        found = datasets.built_in(chosen.get("dataset", kind.default_dataset), kind, options)
    if found.dataset.private:
        _require_epsilon(method, given)
    defaults.fill_samples(tree, method, found)
    defaults.fill_for_large_records(method, given, found)
    defaults.drop_unusable_classifiers(tree, given, found)
    _check_choices(tree, given, kind, kinds)
    defaults.add_required_classifiers(tree, method)
    defaults.fill_scoring(tree, given, kind, config_dir)

    settings = _validate(tree | {"method": method}, given)
    settings = replace(settings, method=replace(settings.method, program=program))
    config = RunConfig(**vars(settings), dataset=found.dataset, data=found.options)
    config = _with_authors_noise(config, method, given).sized()
    if config.dataset.private:
        return config
    return tuned.applied(config, tuned.in_use(config, config_dir))


def _pop_groups(typed: dict[str, str], config_dir: Path | None) -> dict[str, str]:
    """Take the choices of method, dataset, scenario and profile out of `typed`."""
    chosen = {}
    for key in list(typed):
        group = key.lower()
        if group in GROUPS:
            part_type = _PART_TYPES.get(group)
            names = registry.names(part_type, config_dir) if part_type else choices(group)
            chosen[group] = match(typed.pop(key), names, group)
    return chosen


def _pop_data_settings(typed: dict[str, str], schema: Path | None, kinds: list[Kind]) -> Json:
    """The `data.*` settings of the schema file, and those that this takes out of `typed`."""
    settings = schema_file.read(schema, [k.reader.schema_fields for k in kinds]) if schema else {}
    for key in list(typed):
        if key.lower().startswith("data."):
            name = match(key, datasets.setting_names(kinds), "setting")
            settings[name.removeprefix("data.")] = parsed_value(name, typed.pop(key))
    return settings


def _kind(
    dataset: str | None,
    source: datasets.UserSource | None,
    kinds: list[Kind],
    takes: list[str],
    data: Json,
) -> Kind:
    """That of a built-in dataset, or of the user's data, or else the method's first."""
    stated = datasets.stated_kind(kinds, data)
    if source:
        return stated or datasets.detected_kind(source.train, kinds, takes, data)
    if dataset:
        return next(
            kind for kind in kinds if registry.built_in("dataset")[dataset].takes(kind.name)
        )
    return stated or next(kind for kind in kinds if kind.name in takes)


def _method(name: str, kind: Kind, profile: str, config_dir: Path | None) -> Json:
    """The fields of the method's config under this profile. Without a name, it has no code."""
    method: Json = {"target": "", "version": 1, "settings": {}}
    if name:
        method = copy.deepcopy(plugins.config_fields("method", name, config_dir, kind.name))
    parts = [method.get(key) for key in ("version", "profiles", "budgets", "settings")]
    digest = hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]
    if command := method.pop("command", None):
        from ppds_bench.config import programs

        method["program"] = programs.program_of(command, dict(method["settings"]), kind)
    method["settings"] |= method.get("profiles", {}).get(profile, {})
    return method | {"name": name, "defaults": digest}


def _apply_overrides(
    tree: Json, method: Json, typed: dict[str, str], chosen: dict[str, str]
) -> Json:
    """Write the typed settings into `tree` and `method`, and return them by their full names."""
    places = {key: tree for key in tree if key not in (*SECTIONS, "profile", "unit_stated")}
    places |= {f"{name}.{key}": tree[name] for name in SECTIONS for key in tree[name]}
    places |= {f"method.{key}": method["settings"] for key in method["settings"]}
    given: Json = {group: chosen[group] for group in ("scenario", "profile") if group in chosen}
    for key, text in typed.items():
        if "method" not in chosen and key.startswith("method."):
            continue
        name = match(key, [*GROUPS, *places], "setting")
        if name in GROUPS:
            raise UsageError(f"Unknown setting {key!r}: did you mean {name!r}?")
        given[name] = text if name in _IDS else parsed_value(name, text)
        places[name][name.rpartition(".")[2]] = given[name]
    tree.update({name: None for name in _IDS if tree[name] == "null"})
    return given


def _note_typed(tree: Json, method: Json, given: Json) -> None:
    """Note which typed settings decide the fit, and which only the sampling."""
    sampling_only = method.get("sampling_only", ())
    tree["typed"] = {
        name: setting
        for name, setting in given.items()
        if name in _FIT_SETTINGS
        or (name.startswith("method.") and name.removeprefix("method.") not in sampling_only)
    }
    tree["typed_sampling"] = [name for name in sampling_only if f"method.{name}" in given]


def _require_epsilon(method: Json, given: Json) -> None:
    if not (given.keys() & {"eps", "scenario", "fit"} or method.get("real_data")):
        raise UsageError("On private data ε has no default. State what to spend, such as eps=1.")


def _check_choices(tree: Json, given: Json, kind: Kind, kinds: list[Kind]) -> None:
    """Resolve the settings that take one of a few words, and refuse those of another kind."""
    for key, known in _CHOICES.items():
        tree[key] = match(str(tree[key]), known, key)
    for name, setting in given.items():
        section = name.partition(".")[0]
        is_unfit = section in OPTIONAL_SETTINGS and section not in kind.settings
        if is_unfit and (name, setting) not in _UNUSED.items():
            others = " or ".join(other.name for other in kinds if section in other.settings)
            raise UsageError(
                f"{name}={setting} is for {others}, and the data is {kind.noun}. Drop it."
            )


def _validate(tree: Json, given: Json) -> RunSettings:
    """Validate the settings as they were typed, and again with those that follow from them."""
    checked = validated(RunSettings, {**tree, "scenario": None})
    _require_deliverable(checked)
    method = tree["method"]
    if method.get("real_data"):
        tree["eps"] = math.inf
    if tree["profile"] == "fast":
        method["schedule"] = _schedule(method, checked.eps, given)
    if tree["augment"] == "none":
        tree["warp_strength"] = 0.0
    scenario = scenario_of(tree["eps"], tree["delta"], tree["fraction"])
    return validated(RunSettings, {**tree, "scenario": scenario})


def _with_authors_noise(config: RunConfig, method: Json, given: Json) -> RunConfig:
    """The config with the authors' noise and settings, if it has `noise=authors`."""
    if config.noise != "authors":
        return config
    dataset = "" if config.dataset.from_user else config.dataset.name
    multiplier, settings = authors.noise_and_settings(
        config.method.name, method, dataset, config.scenario
    )
    untyped = {key: setting for key, setting in settings.items() if f"method.{key}" not in given}
    return replace(config.with_settings(untyped), multiplier=multiplier)


def _require_deliverable(config: RunSettings) -> None:
    """Refuse a δ that is smaller than the noise sampler can deliver."""
    for name, delta in (("delta", config.delta), ("total_delta", config.total_delta)):
        if delta < gaussian_dp.MIN_DELTA and not config.fit:
            raise UsageError(
                f"{name}={delta:g} is below what the noise's finite tails deliver. "
                f"Use {gaussian_dp.MIN_DELTA:g} or more."
            )


def _compose(chosen: dict[str, str]) -> Json:
    """The settings of configs/config.yaml, under the chosen scenario and profile."""
    groups = (f"{key}={chosen[key]}" for key in ("scenario", "profile") if key in chosen)
    return copy.deepcopy(_composed(*groups))


@functools.cache
def _composed(*overrides: str) -> Json:
    """Hydra is slow, and an experiment asks for the same built-in files hundreds of times."""
    import hydra

    with hydra.initialize_config_dir(str(CONFIGS), version_base="1.3"):
        return cast(Json, OmegaConf.to_container(hydra.compose("config", list(overrides))))


def _schedule(method: Json, eps: float, given: Json) -> Json:
    """The settings that suit this ε, and their usual values.

    The schedule is later skipped if the data is too small for it: if it would raise the batch past
    an eighth of the data, or past half of `attack.members`.
    """
    suited = method.get("budgets", {}).get(nearest_scenario(eps), {})
    settings = method["settings"]
    batch = suited.get("batch_size", 0)
    usual = {key: settings[key] for key in suited if f"method.{key}" not in given}
    room = batch if batch > (settings.get("batch_size") or 0) else 0
    return {"suited": suited, "usual": usual, "room": room}
