"""Builds a run's settings: Hydra composes the config files, and the overrides are then applied."""

import copy
import functools
import hashlib
import json
import math
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import hydra
import numpy as np
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf

from ppds_bench.config import authors, defaults, plugins, table_datasets, tuned
from ppds_bench.config.files import choices, read_choice
from ppds_bench.config.settings import RunConfig, validated
from ppds_bench.core import Json, UsageError, gaussian_dp, registry
from ppds_bench.core.facts import IMAGE_SETTINGS, RECORD, TABLE_SETTINGS, ReadOptions, in_order
from ppds_bench.core.names import match
from ppds_bench.core.records import DataKind
from ppds_bench.core.registry import CONFIGS

GROUPS = ("method", "dataset", "scenario", "profile")
SECTIONS = ("evaluation", "attack", "data")
_TEXT_LISTS = ("data.classes", "executor.setup")
AS_TEXT = (
    *_TEXT_LISTS,
    "data.unit",
    "data.path_column",
    "data.label_column",
    "data.target",
    "executor.gpu_partition",
    "executor.cpu_partition",
    "executor.account",
    "executor.qos",
    "executor.gpu_constraint",
    "executor.cpu_constraint",
    "executor.gpu_type",
)
"""These hold names that users chose, which may look like numbers or have spaces."""
_PART_TYPES: dict[str, registry.PartType] = {"method": "method", "dataset": "dataset"}
_PLACEHOLDERS = {"method": "noise", "dataset": "mnist"}
"""The built-in files that Hydra composes in place of a plug-in's."""
_CHOICES = {
    "device": ["auto", "cpu", "cuda"],
    "augment": ["none", "warp"],
    "noise": ["calibrated", "authors"],
}
_FIT_SETTINGS = ("scenario", "profile", "eps", "delta", "noise", "seed", "tuned")
"""Beside the `method.*` settings and the data, these decide what is fitted."""


def compose_run(
    overrides: Sequence[str],
    *,
    config_dir: Path | None = None,
    own_data: Callable[[ReadOptions], Json] | None = None,
    named_data: Callable[[str, ReadOptions], Json] | None = None,
    declared: Json | None = None,
    stored: Json | None = None,
    kind_of: Callable[[str, ReadOptions, list[DataKind]], DataKind] | None = None,
) -> RunConfig:
    """The validated settings of one run, from the config files and command-line overrides.

    `own_data` describes the data of --train, and `named_data` a dataset that is not built in. Both
    give the fields of a file of configs/dataset, with a `name`. `kind_of` says whether such data
    holds images or a table, given what the method takes. Typed `data.*` settings beat those in
    `declared`, which beat those of a `stored` run.

    The order of the steps decides which of several mistakes is reported.
    """
    typed = split(overrides)
    if own_data and "dataset" in map(str.lower, typed):
        raise UsageError("Both dataset= and --train name the data. Keep one.")
    chosen = _pop_groups(typed, config_dir)
    # Without a method, any one will do to find a mistyped key, which is the likelier mistake.
    method_name = chosen.get("method", "noise")
    takes = plugins.declared("method", method_name, config_dir)["takes"]
    dataset_name = chosen.setdefault("dataset", "mnist" if "images" in takes else "adult")
    tree, plug_ins = _read_files({"method": method_name, **chosen}, config_dir)
    method, dataset = tree.pop("method"), tree.pop("dataset")
    from_user = bool(own_data) or "dataset" in plug_ins

    stated = (declared or {}) | _pop_data_settings(typed, tree["data"])
    unit_stated = _apply_data_settings(tree["data"], stored, stated, from_user)
    options = _read_options(tree["data"])
    kind: DataKind = dataset.get("takes", ["images"])[0]
    if kind_of and from_user:
        kind = kind_of("" if own_data else dataset_name, options, takes)
    if kind not in takes:
        raise defaults.wrong_kind_error("method", method_name, kind)

    if "method" in plug_ins:
        method = plugins.declared("method", method_name, config_dir)
    elif kind == "tables":
        method |= method.get("tables", {})
    method |= {"name": method_name, "defaults": _hash_of_defaults(method)}
    method["settings"] |= method.get("profiles", {}).get(tree["profile"], {})
    given = _apply_overrides(tree, method, typed, chosen)
    _require_method(chosen, config_dir)
    _note_typed(tree, method, given)

    if from_user:
        dataset = _user_dataset(dataset_name, _for_kind(options, kind), own_data, named_data)
    else:
        dataset = _built_in_dataset(tree, dataset_name, dataset, options, kind)
    private = _is_private(dataset)
    if private:
        _require_epsilon(method, given)

    defaults.fill_samples(tree, method, dataset)
    defaults.drop_unusable_classifiers(tree, given, dataset, kind)
    _check_choices(tree, given, kind)
    defaults.fill_scoring(tree, given, kind, config_dir)
    tree["method"] = method
    tree["dataset"] = {"name": dataset_name, **dataset}
    tree["unit_stated"] = unit_stated

    config = _with_authors_noise(_validate(tree, given), method, given).sized()
    return config if private else tuned.applied(config, tuned.in_use(config, config_dir))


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


def _read_files(chosen: dict[str, str], config_dir: Path | None) -> tuple[Json, list[str]]:
    """The settings in the chosen groups' files, and the groups whose choice is a plug-in."""
    plug_ins = [
        group
        for group, part_type in _PART_TYPES.items()
        if registry.entry(part_type, chosen[group], config_dir).origin
    ]
    return _compose(chosen | {group: _PLACEHOLDERS[group] for group in plug_ins}), plug_ins


def _pop_data_settings(typed: dict[str, str], data: Json) -> Json:
    """Take the `data.*` settings out of `typed`, and parse them."""
    known = [f"data.{key}" for key in data if key != "columns"]
    settings = {}
    for key in list(typed):
        if key.lower().startswith("data."):
            name = match(key, known, "setting")
            settings[name.removeprefix("data.")] = value(name, typed.pop(key))
    return settings


def _apply_data_settings(data: Json, stored: Json | None, stated: Json, from_user: bool) -> bool:
    """Update `data` in place, and return whether the unit of privacy was stated."""
    data |= (stored or {}) | stated
    unit_stated = data["unit"] is not None
    if from_user and str(stated.get("unit")).lower() == RECORD:
        data["unit"] = None
    return unit_stated


def _hash_of_defaults(method: Json) -> str:
    """A hash of the method's config file, before any profile or override is applied."""
    parts = [method.get(key) for key in ("version", "profiles", "budgets", "settings")]
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]


def _apply_overrides(
    tree: Json, method: Json, typed: dict[str, str], chosen: dict[str, str]
) -> Json:
    """Write the typed settings into `tree` and `method`, and return them by their full names."""
    places = {key: tree for key in tree if key not in (*SECTIONS, "profile")}
    places |= {f"{name}.{key}": tree[name] for name in SECTIONS for key in tree[name]}
    places |= {f"method.{key}": method["settings"] for key in method["settings"]}
    given: Json = {group: chosen[group] for group in ("scenario", "profile") if group in chosen}
    for key, text in typed.items():
        if "method" not in chosen and key.startswith("method."):
            continue
        name = match(key, [*GROUPS, *places], "setting")
        if name in GROUPS:
            raise UsageError(f"Unknown setting {key!r}: did you mean {name!r}?")
        given[name] = text if name == "fit" else value(name, text)  # An id may look like 12e4.
        places[name][name.rpartition(".")[2]] = given[name]
    if tree["fit"] == "null":
        tree["fit"] = None
    return given


def _require_method(chosen: dict[str, str], config_dir: Path | None) -> None:
    if "method" not in chosen:
        listed = ", ".join(registry.names("method", config_dir))
        raise UsageError(f"Name a method, as in method=dp_gmm: {listed}.")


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


def _user_dataset(
    name: str,
    options: ReadOptions,
    own_data: Callable[[ReadOptions], Json] | None,
    named_data: Callable[[str, ReadOptions], Json] | None,
) -> Json:
    """The fields of the data of --train, or else of the plug-in dataset of this name."""
    if own_data:
        return own_data(options)
    if named_data:
        return named_data(name, options)
    raise UsageError(f"dataset={name} is not built in, and cannot be used here.")


def _built_in_dataset(
    tree: Json, name: str, dataset: Json, options: ReadOptions, kind: DataKind
) -> Json:
    """The fields of a built-in dataset. A table's schema also sets `data.*` settings in `tree`."""
    if kind == "tables":
        fields, settings = table_datasets.described(name, options)
        tree["data"] |= settings
        return dataset | fields
    if options != ReadOptions():
        raise UsageError("data.* and --schema are for your own data. Name them with --train.")
    return dataset


def _is_private(dataset: Json) -> bool:
    return "digest" in dataset and not dataset.get("public")


def _require_epsilon(method: Json, given: Json) -> None:
    if not (given.keys() & {"eps", "scenario", "fit"} or method.get("real_data")):
        raise UsageError("On private data ε has no default. State what to spend, such as eps=1.")


def _check_choices(tree: Json, given: Json, kind: DataKind) -> None:
    """Resolve the settings that take one of a few words, and refuse those of the wrong kind."""
    for key, known in _CHOICES.items():
        tree[key] = match(str(tree[key]), known, key)
    if kind == "tables":
        _refuse_image_settings(given)


def _validate(tree: Json, given: Json) -> RunConfig:
    """Validate the settings as they were typed, and again with those that follow from them."""
    checked = validated(RunConfig, {**tree, "scenario": None})
    _require_deliverable(checked)
    method = tree["method"]
    if method.get("real_data"):
        tree["eps"] = math.inf
    if tree["profile"] == "fast":
        method["schedule"] = _schedule(method, checked.eps, given)
    if tree["augment"] == "none":
        tree["warp_strength"] = 0.0
    scenario = scenario_of(tree["eps"], tree["delta"], tree["fraction"])
    return validated(RunConfig, {**tree, "scenario": scenario})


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


def _require_deliverable(config: RunConfig) -> None:
    """Refuse a δ that is smaller than the noise sampler can deliver."""
    for name, delta in (("delta", config.delta), ("total_delta", config.total_delta)):
        if delta < gaussian_dp.MIN_DELTA and not config.fit:
            raise UsageError(
                f"{name}={delta:g} is below what the noise's finite tails deliver. "
                f"Use {gaussian_dp.MIN_DELTA:g} or more."
            )


def _plain(config: Any) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(config))


def _compose(chosen: dict[str, str]) -> dict[str, Any]:
    return copy.deepcopy(_composed(*sorted(f"{key}={name}" for key, name in chosen.items())))


@functools.cache
def _composed(*overrides: str) -> dict[str, Any]:
    """Hydra is slow, and an experiment asks for the same built-in files hundreds of times."""
    with hydra.initialize_config_dir(str(CONFIGS), version_base="1.3"):
        return _plain(hydra.compose("config", list(overrides)))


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


def _for_kind(options: ReadOptions, kind: DataKind) -> ReadOptions:
    """The options for this kind of data, or an error if one of them is for the other kind."""
    others = IMAGE_SETTINGS if kind == "tables" else TABLE_SETTINGS
    if unfit := options.given(others):
        raise UsageError(f"data.{unfit[0]} does not apply to {kind}. Drop it, or set data.kind.")
    if options.rows_per_person and not options.unit:
        raise UsageError("data.rows_per_person needs data.unit, the column that names the people.")
    return replace(options, kind="table" if kind == "tables" else "images")


def _refuse_image_settings(given: Json) -> None:
    plain = {"augment": "none", "balanced": False, "noise": "calibrated"}
    for name, setting in given.items():
        is_changed = plain.get(name, setting) != setting
        if is_changed or name.startswith(("evaluation.", "attack.", "warp")):
            raise UsageError(f"{name}={setting} is for images, and the data is a table. Drop it.")


def _read_options(data: Json) -> ReadOptions:
    """Validate the `data.*` settings, whose spelling is normalised in place."""
    mode = str(data["mode"]).lower().replace("gray", "grey")
    data["mode"] = match(mode, ["auto", "grey", "rgb"], "colour mode")
    data["kind"] = match(str(data["kind"]), ["auto", "images", "table"], "kind of data")
    data["decimal"] = match(str(data["decimal"]), ["auto", "point", "comma"], "decimal sign")
    if isinstance(data["classes"], list | tuple):
        data["classes"] = in_order(
            unicodedata.normalize("NFC", str(name)) for name in data["classes"]
        )
    options = validated(ReadOptions, data, prefix="data.")
    if options.range and options.range[0] >= options.range[1]:
        raise UsageError("data.range gives black and then white, such as [0,4095].")
    return options


def value(key: str, text: str) -> Any:
    try:
        if key in AS_TEXT and text != "null":
            quoted = key.startswith("executor.") and text[0] in "'\""
            return yaml.load(text, yaml.BaseLoader) if key in _TEXT_LISTS or quoted else text
        parsed = OverridesParser.create().parse_override(f"value={text}")
    except (HydraException, yaml.YAMLError):
        raise UsageError(f"Cannot read {key}={text}. Check its brackets and quotes.") from None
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


def _schedule(method: Json, eps: float, given: Json) -> Json:
    """The fields of a `Schedule`: the settings that suit this ε, and their usual values."""
    suited = method.get("budgets", {}).get(nearest_scenario(eps), {})
    settings = method["settings"]
    batch = suited.get("batch_size", 0)
    usual = {key: settings[key] for key in suited if f"method.{key}" not in given}
    room = batch if batch > (settings.get("batch_size") or 0) else 0
    return {"suited": suited, "usual": usual, "room": room}


def nearest_scenario(eps: float) -> str:
    """The scenario on all the data whose ε is nearest by ratio."""
    if math.isinf(eps):
        return "non_private"
    whole = {
        name: budget["eps"] for name, budget in _scenarios().items() if budget["fraction"] == 1
    }
    return min(whole, key=lambda name: abs(math.log(whole[name]) - math.log(eps)))


def scenario_of(eps: float, delta: float, fraction: float) -> str | None:
    """The SoK's name for this budget, however it was given."""
    budget = {"eps": eps, "delta": delta, "fraction": fraction}
    return next((name for name, known in _scenarios().items() if known == budget), None)


@functools.cache
def _scenarios() -> dict[str, Json]:
    delta = _plain(OmegaConf.load(CONFIGS / "config.yaml"))["delta"]
    return {name: read_choice("scenario", name) | {"delta": delta} for name in choices("scenario")}
