"""What a fit and a set of samples depend on. Their keys hash these names, and nothing else."""

from typing import Any, cast

from ppds_bench.config import RunConfig
from ppds_bench.core import Json
from ppds_bench.core.keys import jsonable
from ppds_bench.data.user_data import UserData
from ppds_bench.store.formats import FitInputs, NamedSchema

VERSIONS = {"fits": 2, "samples": 2}
"""Raise a stage's number whenever its output changes for every method.

Raise that of `fits` for a leak or a misreading too: no fit of a lower number is then used unasked.
"""


def of_fit(config: RunConfig, data: str) -> FitInputs:
    """`data` is the digest of the training records."""
    method = config.method
    settings = {
        k: v for k, v in method.key_fields()["settings"].items() if k not in method.sampling_only
    }
    named: FitInputs = {
        "version": VERSIONS["fits"],
        "method": {"name": method.name, "version": method.version, "settings": settings},
        "schema": None
        if config.dataset.private and not config.dataset.has_learnt_facts
        else schema(config),
        "declared": declared(config),
        "seed": config.seed,
        "eps": config.eps,
        "delta": config.delta,
        "data": data,
        # So that a fit with seeded noise on the same records is never taken for a private one.
        "noise": "entropy" if config.dataset.private else "seeded",
        "class_shares": config.dataset.from_user,
    }
    if config.normalised:
        named["levels"] = True
    if config.multiplier is not None:
        named["multiplier"] = config.multiplier
    return named


def of_user_fit(config: RunConfig, data: UserData[Any]) -> FitInputs:
    """Under a keyed split any record may be trained on, so the fit depends on them all."""
    if config.dataset.private and config.split == "keyed":
        named = of_fit(config, data.train.digest()) | {"held_out": not data.test}
        if config.facts:
            named["facts_of"] = config.facts
    else:
        rows = data.divide(config.data, config.fraction, hold_out=config.method.real_data).train
        named = of_fit(config, data.train.digest(rows))
    if data.train.is_sample:
        named["split_as_small"] = True
    return named


def of_samples(config: RunConfig, generator: str | None) -> Json:
    """`generator` is the digest of the fit's result."""
    return {
        "version": VERSIONS["samples"],
        "method": config.method.key_fields(),
        "sampled_by": config.method.sampled_by,
        "schema": schema(config),
        "seed": config.draw_seed,
        "generator": generator,
        "samples": config.samples,
        "warp_strength": config.warp_strength,
        "balanced": config.balanced,
    }


def declared(config: RunConfig) -> Json | None:
    """What the user has said of their own data, as far as a fit depends on it."""
    options = config.data
    if not config.dataset.from_user:
        return None
    return {
        **options.declared(),
        "size": options.count and config.schema.size,
        "unit": options.unit,
        # Or else whether a second command is charged would show where some record fell.
        "shares": [options.test_share, options.selection_share, config.fraction],
    }


def schema(config: RunConfig) -> NamedSchema:
    return cast(NamedSchema, jsonable(config.schema.as_json()))
