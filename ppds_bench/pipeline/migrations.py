"""Gives a stored fit what its record lacks, and what only the user's data can supply.

A private fit of format 1 lacks its split, its facts and its settings. It has the split `pixels`, or
no record at all if it was interrupted. Its kind's config names the code that rebuilds that split.
If the rebuilt split does not match the fit's record, or the fit never finished, it is scored only
on a `--test`. A resumed one goes on under a new key for its noise, and GS-WGAN's critics start
again.

Up to format 7, a large table was split by quick hashes. Its record does not say that it was large.
"""

import pkgutil
from dataclasses import replace
from typing import Any

from ppds_bench.config import RunConfig, scenarios
from ppds_bench.core import Json, registry
from ppds_bench.core.facts import Facts
from ppds_bench.core.progress import Progress
from ppds_bench.data.user_data import UserData
from ppds_bench.store import migrations
from ppds_bench.store.fits import FitInStore
from ppds_bench.store.formats import StartedFit

_QUICK_HASH_FAULT = (
    "an earlier version split large tables by other hashes than small ones, which can break the "
    "guarantee for this table: one unit fewer would make it small"
)


def _of_kind(config: RunConfig) -> Any:
    return pkgutil.resolve_name(registry.built_in("kind")[config.kind.name].fields["migrations"])


def is_first_format(config: RunConfig, made: StartedFit) -> bool:
    return config.dataset.private and made["split"] == "pixels"


def has_same_data(made: StartedFit, data: UserData[Any]) -> bool:
    """Its digest is of converted pixels, which today's readers need not repeat."""
    return set(made["schema"]["classes"]) <= set(data.train.names)


def with_facts(config: RunConfig, fit: FitInStore, data: UserData[Any]) -> RunConfig:
    """The run with the fit's split and facts. It read every fact without noise, and kept copies."""
    seen = config.dataset.facts
    assert seen
    facts: Facts = replace(seen, origins=tuple((fact, "read") for fact, _ in seen.origins))
    if fit.made:
        schema = fit.made["schema"]
        facts = replace(facts, classes=tuple(schema["classes"]), shape=tuple(schema["shape"]))
        size = schema["size"] / config.fraction
    else:
        size = len(data.train.words) * data.training_share(config.data)
    return replace(config.with_facts(replace(facts, size=round(size))), split="pixels")


def with_old_defaults(config: RunConfig) -> RunConfig:
    """The run with the settings that an interrupted fit had, unless they were typed."""
    scenario = scenarios.nearest_scenario(config.eps)
    earlier: Json = migrations.earlier_defaults(config.method.name, config.profile, scenario)
    return config.with_settings(
        {key: value for key, value in earlier.items() if f"method.{key}" not in config.typed}
    )


def with_old_split(config: RunConfig, data: UserData[Any]) -> UserData[Any]:
    """The data as a fit without the store's key had it."""
    if not (config.dataset.private and config.split == "pixels"):
        return data
    rehashed: UserData[Any] = _of_kind(config).rehashed(data, config.dataset.facts)
    return rehashed


def has_quick_hashes(made: StartedFit, data: UserData[Any]) -> bool:
    return data.train.is_sample and not made["inputs"].get("split_as_small")


def with_old_hashes(config: RunConfig, data: UserData[Any]) -> UserData[Any]:
    """The data with the hashes that the run's fit had, before any key."""
    return _of_kind(config).with_quick_hashes(data) if config.quick_hashes else data


def fault_of_split(config: RunConfig, data: UserData[Any]) -> str | None:
    """Why the guarantee of the run's fit may not hold for this data, if there is a reason."""
    is_at_risk = config.quick_hashes and config.dataset.private
    if is_at_risk and _of_kind(config).is_one_unit_from_small(data):
        return _QUICK_HASH_FAULT
    return None


def with_fair_scores(
    config: RunConfig, fit: FitInStore, data: UserData[Any], progress: Progress
) -> RunConfig:
    """The run without scores, if it is not certain which records the fit was trained on."""
    if config.split != "pixels" or not (config.classifiers or config.metrics):
        return config
    recorded, digest = fit.made and fit.made["inputs"]["data"], _of_kind(config).training_digest
    shares = {config.data.test_share, 0.0} if data.test else {config.data.test_share}
    if any(recorded == digest(data, config.dataset.facts, s, config.fraction) for s in shares):
        return config
    if data.test:
        progress.note("Warning. ppds cannot check that this fit never saw the --test images.")
        return config
    progress.note(
        "Warning. Nothing is scored, since ppds cannot tell which of these images that fit was "
        "trained on. To score it, add --test with other images."
    )
    return replace(config, classifiers=(), metrics=())


def warnings(config: RunConfig, fitted: Any) -> list[str]:
    if not (config.dataset.private and fitted.get("split") == "pixels"):
        return []
    return ["An earlier version started this fit, and read classes, shape and size without noise."]
