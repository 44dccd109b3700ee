"""Hydra composes the files of the chosen groups; the overrides are then checked and applied."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf

from ppds_bench.config import plugins, tuned
from ppds_bench.config.settings import Reading, RunConfig, validated
from ppds_bench.core import UsageError, metrics
from ppds_bench.core.names import match, plain
from ppds_bench.core.protocol import CLASSIFIERS

GROUPS = ("method", "dataset", "scenario", "profile")
SECTIONS = ("evaluation", "attack", "data")

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def choices(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIGS / group).glob("[!.]*.yaml"))


def read_choice(group: str, name: str) -> dict[str, Any]:
    """One file's own content."""
    return _plain(OmegaConf.load(CONFIGS / group / f"{name}.yaml"))


def methods(config_dir: Path | None = None) -> list[str]:
    """The names of the built-in methods, then those of the plug-ins. No plug-in is imported."""
    names: dict[str, str] = {}
    for name in [*choices("method"), *(plugin.name for plugin in plugins.find(config_dir))]:
        names.setdefault(plain(name), name)
    return list(names.values())


def describe_plugin(name: str, config_dir: Path | None) -> dict[str, Any] | None:
    """What a built-in method's file would say, for one of `methods`. None if it is built in."""
    plugin = plugins.choose(name, plugins.find(config_dir), choices("method"))
    return plugin.describe(choices("profile")) if plugin else None


def compose_run(
    overrides: Sequence[str],
    *,
    config_dir: Path | None = None,
    own_data: Callable[[Reading], dict[str, Any]] | None = None,
) -> RunConfig:
    """`own_data` describes a user's images as a file of configs/dataset does, with a `name`."""
    typed = split(overrides)
    if own_data and "dataset" in map(str.lower, typed):
        raise UsageError("Both dataset= and --train name the data. Keep one.")
    chosen = {"dataset": "mnist"}
    for key in [key for key in typed if key.lower() in GROUPS]:
        group = key.lower()
        names = methods(config_dir) if group == "method" else choices(group)
        chosen[group] = match(typed.pop(key), names, group)
    plugin = describe_plugin(chosen["method"], config_dir) if "method" in chosen else None
    # Without a method, any one will do to find a mistyped key, which is the likelier mistake.
    tree = _compose({**chosen, "method": "noise" if plugin else chosen.get("method", "noise")})

    method, dataset = tree.pop("method"), tree.pop("dataset")
    method = plugin or method
    method["settings"] |= method.get("profiles", {}).get(tree["profile"], {})
    places = {key: tree for key in tree if key not in (*SECTIONS, "profile")}
    places |= {f"{name}.{key}": tree[name] for name in SECTIONS for key in tree[name]}
    places |= {f"method.{key}": method["settings"] for key in method["settings"]}
    given = set()
    for key, text in typed.items():
        if "method" in chosen or not key.startswith("method."):
            name = match(key, [*GROUPS, *places], "setting")
            if name in GROUPS:
                raise UsageError(f"Unknown setting {key!r}: did you mean {name!r}?")
            places[name][name.rpartition(".")[2]] = value(name, text)
            given.add(name)
    if "method" not in chosen:
        raise UsageError(f"Name a method, as in method=dp_gmm: {', '.join(methods(config_dir))}.")

    mode = str(tree["data"]["mode"]).lower().replace("gray", "grey")
    tree["data"]["mode"] = match(mode, ["auto", "grey", "rgb"], "colour mode")
    if own_data:
        dataset = own_data(validated(Reading, tree["data"], prefix="data."))
    if tree["samples"] is None:
        limit = method.get("samples", {}).get(tree["profile"], math.inf)
        tree["samples"] = min(dataset["samples"], limit)
    if tree["warp_strength"] is None:
        tree["warp_strength"] = dataset["warp_strength"]
    for key, known in (("device", ["auto", "cpu", "cuda"]), ("augment", ["none", "warp"])):
        tree[key] = match(str(tree[key]), known, key)
    tree["classifiers"] = _classifiers(tree["classifiers"])
    if tree["metrics"] is None:
        tree["metrics"] = list(metrics.DEFAULT) if tree["classifiers"] else []
    tree["metrics"] = _metrics(tree["metrics"])
    tree["evaluation"]["features"] = match(
        str(tree["evaluation"]["features"]), ["lenet", "dinov2", "inception"], "feature space"
    )
    tree["method"] = {**method, "name": chosen["method"]}
    tree["dataset"] = {"name": chosen["dataset"], **dataset}

    checked = validated(RunConfig, {**tree, "scenario": None})
    if method.get("real_data"):
        tree["eps"] = math.inf
    if tree["profile"] == "fast":
        suited = _schedule(method, checked)
        method["settings"] |= {k: v for k, v in suited.items() if f"method.{k}" not in given}
    if tree["augment"] == "none":
        tree["warp_strength"] = 0.0
    config = validated(RunConfig, {**tree, "scenario": _scenario(tree)})
    return tuned.applied(config, config_dir, given)


def _plain(config: Any) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(config))


def _compose(chosen: dict[str, str]) -> dict[str, Any]:
    with hydra.initialize_config_dir(str(CONFIGS), version_base="1.3"):
        return _plain(hydra.compose("config", [f"{k}={name}" for k, name in chosen.items()]))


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


def value(key: str, text: str) -> Any:
    try:
        parsed = OverridesParser.create().parse_override(f"value={text}")
    except HydraException:
        raise UsageError(f"Cannot read {key}={text}. Check its brackets and quotes.") from None
    if parsed.is_sweep_override():
        raise UsageError(
            f"{key}={text} gives several values, and a run takes one. "
            "Write decimals with a point, and lists in brackets: [a,b]."
        )
    return parsed.value()


def _classifiers(value: Any) -> list[str]:
    typed = value if isinstance(value, list) else [value]
    names = {match(str(name), ["all", *CLASSIFIERS], "classifier") for name in typed}
    return [name for name in CLASSIFIERS if name in names or "all" in names]


def _metrics(value: Any) -> list[str]:
    known = [*metrics.GROUPS, *metrics.METRICS]
    typed = value if isinstance(value, list) else [value]
    return metrics.expand([match(str(name), known, "metric") for name in typed])


def _schedule(method: dict[str, Any], config: RunConfig) -> dict[str, Any]:
    """What suits this ε, unless it raises the batch past what the data allows.

    The attacks fit on a quarter of the records, and a sweep may double the batch.
    """
    suited: dict[str, Any] = method.get("budgets", {}).get(nearest_scenario(config.eps), {})
    room = min(config.schema.size // 4, config.attack.members or config.schema.size) // 2
    usual = method["settings"].get("batch_size") or 0
    return suited if suited.get("batch_size", 0) <= max(room, usual) else {}


def nearest_scenario(eps: float) -> str:
    """The scenario on all the data whose ε is nearest by ratio."""
    if math.isinf(eps):
        return "non_private"
    budgets = {name: read_choice("scenario", name) for name in choices("scenario")}
    whole = {name: budget["eps"] for name, budget in budgets.items() if budget["fraction"] == 1}
    return min(whole, key=lambda name: abs(math.log(whole[name]) - math.log(eps)))


def _scenario(tree: dict[str, Any]) -> str | None:
    """The SoK's name for this budget, however it was given."""
    if tree["delta"] != _plain(OmegaConf.load(CONFIGS / "config.yaml"))["delta"]:
        return None
    budget = {"eps": tree["eps"], "fraction": tree["fraction"]}
    return next((n for n in choices("scenario") if read_choice("scenario", n) == budget), None)
