"""Hydra composes the files of the chosen groups; the overrides are then checked and applied."""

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

from ppds_bench.config import authors, plugins, table_datasets, tuned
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
    *("data.unit", "data.path_column", "data.label_column", "data.target"),
    *("executor.gpu_partition", "executor.cpu_partition", "executor.account", "executor.qos"),
    *("executor.gpu_constraint", "executor.cpu_constraint", "executor.gpu_type"),
)
"""These hold users' own names, which may look like numbers or have spaces."""
_KINDS: dict[str, registry.PartType] = {"method": "method", "dataset": "dataset"}
_CHOICES = {
    "device": ["auto", "cpu", "cuda"],
    "augment": ["none", "warp"],
    "noise": ["calibrated", "authors"],
}
_FIT_SETTINGS = ("scenario", "profile", "eps", "delta", "noise", "seed", "tuned")
"""Beside the method's own settings and the data, these decide what is fitted."""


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
    """The two functions describe a user's data as a file of configs/dataset does, with a `name`:
    those of --train, and those of a dataset that is not built in. `declared` has `data.*` settings,
    which typed ones beat, and `stored` has a stored run's, which both beat. `kind_of` says what
    such data holds, given what the method takes."""
    typed = split(overrides)
    if own_data and "dataset" in map(str.lower, typed):
        raise UsageError("Both dataset= and --train name the data. Keep one.")
    chosen = {}
    for key in [key for key in typed if key.lower() in GROUPS]:
        group = key.lower()
        kind = _KINDS.get(group)
        names = registry.names(kind, config_dir) if kind else choices(group)
        chosen[group] = match(typed.pop(key), names, group)
    # Without a method, any one will do to find a mistyped key, which is the likelier mistake.
    takes = plugins.declared("method", chosen.get("method", "noise"), config_dir)["takes"]
    chosen.setdefault("dataset", "mnist" if "images" in takes else "adult")
    wanted = {"method": "noise", **chosen}
    outside = [
        k for k, kind in _KINDS.items() if registry.entry(kind, wanted[k], config_dir).origin
    ]
    tree = _compose(wanted | {k: {"method": "noise", "dataset": "mnist"}[k] for k in outside})

    method, dataset = tree.pop("method"), tree.pop("dataset")
    stated = dict(declared or {})
    for key in [key for key in typed if key.lower().startswith("data.")]:
        name = match(key, [f"data.{k}" for k in tree["data"] if k != "columns"], "setting")
        stated[name.removeprefix("data.")] = value(name, typed.pop(key))
    tree["data"] |= (stored or {}) | stated
    unit_stated = tree["data"]["unit"] is not None
    if (own_data or "dataset" in outside) and str(stated.get("unit")).lower() == RECORD:
        tree["data"]["unit"] = None
    reading = _reading(tree["data"])
    sort: DataKind = dataset.get("takes", ["images"])[0]
    if kind_of and (own_data or "dataset" in outside):
        sort = kind_of("" if own_data else chosen["dataset"], reading, takes)
    if sort not in takes:
        raise _unsuited("method", wanted["method"], sort)
    if "method" in outside:
        method = plugins.declared("method", chosen["method"], config_dir)
    elif sort == "tables":
        method |= method.get("tables", {})
    untyped = dict(method["settings"])
    method["settings"] |= method.get("profiles", {}).get(tree["profile"], {})
    places = {key: tree for key in tree if key not in (*SECTIONS, "profile")}
    places |= {f"{name}.{key}": tree[name] for name in SECTIONS for key in tree[name]}
    places |= {f"method.{key}": method["settings"] for key in method["settings"]}
    given: Json = {group: chosen[group] for group in ("scenario", "profile") if group in chosen}
    for key, text in typed.items():
        if "method" in chosen or not key.startswith("method."):
            name = match(key, [*GROUPS, *places], "setting")
            if name in GROUPS:
                raise UsageError(f"Unknown setting {key!r}: did you mean {name!r}?")
            given[name] = text if name == "fit" else value(name, text)  # An id may look like 12e4.
            places[name][name.rpartition(".")[2]] = given[name]
    if "method" not in chosen:
        listed = ", ".join(registry.names("method", config_dir))
        raise UsageError(f"Name a method, as in method=dp_gmm: {listed}.")
    tree["fit"] = None if tree["fit"] == "null" else tree["fit"]
    tree["typed"] = {
        name: setting
        for name, setting in given.items()
        if name in _FIT_SETTINGS
        or (name.startswith("method.") and name[7:] not in method.get("sampling_only", ()))
    }
    tree["typed_sampling"] = [n for n in method.get("sampling_only", ()) if f"method.{n}" in given]

    if own_data or "dataset" in outside:
        reading = _for_kind(reading, sort)
    if own_data:
        dataset = own_data(reading)
    elif "dataset" in outside and named_data:
        dataset = named_data(chosen["dataset"], reading)
    elif "dataset" in outside:
        raise UsageError(f"dataset={chosen['dataset']} is not built in, and cannot be used here.")
    elif sort == "tables":
        fields, settings = table_datasets.described(chosen["dataset"], reading)
        dataset, tree["data"] = dataset | fields, tree["data"] | settings
    elif reading != ReadOptions():
        raise UsageError("data.* and --schema are for your own data. Name them with --train.")
    private = "digest" in dataset and not dataset.get("public")
    if private and not (given.keys() & {"eps", "scenario", "fit"} or method.get("real_data")):
        raise UsageError("On private data ε has no default. State what to spend, such as eps=1.")
    tree["most_samples"], tree["unit_stated"] = None, unit_stated
    if tree["samples"] is None:
        limit = method.get("samples", {}).get(tree["profile"], math.inf)
        tree["most_samples"] = min(dataset.get("samples", 60_000), limit)
        tree["samples"] = len(dataset["classes"]) or 1  # `sized` sets it.
    if dataset.get("untested"):
        if given.get("classifiers") or (given.get("metrics") and sort == "images"):
            raise UsageError(
                "data.test_share=0 leaves nothing to score on. Add --test, or score nothing."
            )
        tree["classifiers"] = []
    if sort == "tables" and not tree["data"]["target"]:
        if given.get("classifiers"):
            raise UsageError("Classifiers need a column to predict. Name it with data.target.")
        tree["classifiers"] = []
    if tree["warp_strength"] is None:
        tree["warp_strength"] = dataset.get("warp_strength", 0.0)
    for key, known in _CHOICES.items():
        tree[key] = match(str(tree[key]), known, key)
    if sort == "tables":
        _refuse_image_settings(given)
    tree["classifiers"] = _chosen("scorer", tree["classifiers"], config_dir, sort)
    if tree["metrics"] is None:
        # A table without a target has no classifier, and still has its fidelity.
        scored = tree["classifiers"] or (sort == "tables" and given.get("classifiers") != [])
        tree["metrics"] = ["default"] if scored else []
    tree["metrics"] = _chosen("metric", tree["metrics"], config_dir, sort)
    tree["evaluation"]["features"] = match(
        str(tree["evaluation"]["features"]), ["lenet", "dinov2", "inception"], "feature space"
    )
    files = json.dumps(
        [method.get(key) for key in ("version", "profiles", "budgets")] + [untyped], default=str
    )
    tree["method"] = {
        **method,
        "name": chosen["method"],
        "defaults": hashlib.sha256(files.encode()).hexdigest()[:16],
    }
    tree["dataset"] = {"name": chosen["dataset"], **dataset}

    checked = validated(RunConfig, {**tree, "scenario": None})
    _require_deliverable(checked)
    if method.get("real_data"):
        tree["eps"] = math.inf
    if tree["profile"] == "fast":
        tree["method"]["schedule"] = _schedule(method, checked.eps, given)
    if tree["augment"] == "none":
        tree["warp_strength"] = 0.0
    config = validated(
        RunConfig, {**tree, "scenario": scenario_of(tree["eps"], tree["delta"], tree["fraction"])}
    )
    if config.noise == "authors":
        name = "" if config.dataset.from_user else config.dataset.name
        multiplier, settings = authors.cell(config.method.name, method, name, config.scenario)
        untouched = {k: v for k, v in settings.items() if f"method.{k}" not in given}
        config = replace(config.with_settings(untouched), multiplier=multiplier)
    config = config.sized()
    return config if private else tuned.applied(config, tuned.in_use(config, config_dir))


def _require_deliverable(config: RunConfig) -> None:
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


def _unsuited(kind: registry.PartType, name: str, sort: DataKind) -> UsageError:
    suited = [key for key, entry in registry.built_in(kind).items() if sort in entry.takes]
    return UsageError(
        f"The data holds {'a table' if sort == 'tables' else sort}, which {name} does not take. "
        f"Choose from: {', '.join(suited)}."
    )


def _for_kind(reading: ReadOptions, sort: DataKind) -> ReadOptions:
    others = IMAGE_SETTINGS if sort == "tables" else TABLE_SETTINGS
    if unfit := reading.given(others):
        raise UsageError(f"data.{unfit[0]} does not apply to {sort}. Drop it, or set data.kind.")
    if reading.rows_per_person and not reading.unit:
        raise UsageError("data.rows_per_person needs data.unit, the column that names the people.")
    return replace(reading, kind="table" if sort == "tables" else "images")


def _refuse_image_settings(given: Json) -> None:
    plain = {"augment": "none", "balanced": False, "noise": "calibrated"}
    for name, setting in given.items():
        if plain.get(name, setting) != setting or name.startswith(
            ("evaluation.", "attack.", "warp")
        ):
            raise UsageError(f"{name}={setting} is for images, and the data is a table. Drop it.")


def _reading(data: Json) -> ReadOptions:
    mode = str(data["mode"]).lower().replace("gray", "grey")
    data["mode"] = match(mode, ["auto", "grey", "rgb"], "colour mode")
    data["kind"] = match(str(data["kind"]), ["auto", "images", "table"], "kind of data")
    data["decimal"] = match(str(data["decimal"]), ["auto", "point", "comma"], "decimal sign")
    if isinstance(data["classes"], list | tuple):
        data["classes"] = in_order(
            unicodedata.normalize("NFC", str(name)) for name in data["classes"]
        )
    reading = validated(ReadOptions, data, prefix="data.")
    if reading.range and reading.range[0] >= reading.range[1]:
        raise UsageError("data.range gives black and then white, such as [0,4095].")
    return reading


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


def _chosen(
    kind: registry.PartType, value: Any, config_dir: Path | None, sort: DataKind
) -> list[str]:
    typed = value if isinstance(value, list) else [value]
    noun = "classifier" if kind == "scorer" else kind
    names = registry.expand(kind, map(str, typed), config_dir, noun, sort)
    for name in names:  # A broken plug-in is a mistake to report now.
        if sort not in plugins.declared(kind, name, config_dir)["takes"]:
            raise _unsuited(kind, name, sort)
    return names


def _schedule(method: Json, eps: float, given: Json) -> Json:
    suited, settings = method.get("budgets", {}).get(nearest_scenario(eps), {}), method["settings"]
    batch = suited.get("batch_size", 0)
    usual = {key: settings[key] for key in suited if f"method.{key}" not in given}
    room = batch if batch > (settings.get("batch_size") or 0) else 0
    return {"suited": suited, "usual": usual, "room": room}


def nearest_scenario(eps: float) -> str:
    """The scenario on all the data whose ε is nearest by ratio."""
    if math.isinf(eps):
        return "non_private"
    whole = {name: own["eps"] for name, own in _scenarios().items() if own["fraction"] == 1}
    return min(whole, key=lambda name: abs(math.log(whole[name]) - math.log(eps)))


def scenario_of(eps: float, delta: float, fraction: float) -> str | None:
    """The SoK's name for this budget, however it was given."""
    budget = {"eps": eps, "delta": delta, "fraction": fraction}
    return next((name for name, own in _scenarios().items() if own == budget), None)


@functools.cache
def _scenarios() -> dict[str, Json]:
    delta = _plain(OmegaConf.load(CONFIGS / "config.yaml"))["delta"]
    return {name: read_choice("scenario", name) | {"delta": delta} for name in choices("scenario")}
