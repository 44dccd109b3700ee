"""What a fit and a set of samples depend on. Their keys hash these names, and nothing else."""

from ppds_bench.config import RunConfig
from ppds_bench.core import Json, Records
from ppds_bench.store.formats import FitInputs, NamedSchema

VERSIONS = {"fits": 1, "samples": 1}
"""Raise a stage's number whenever its output changes for every method.

Raise that of `fits` for a leak or a misreading too: no fit of a lower number is then used unasked.
"""


def of_fit(config: RunConfig, train: Records) -> FitInputs:
    method = config.method
    settings = {k: v for k, v in method.settings.items() if k not in method.sampling_only}
    return {
        "version": VERSIONS["fits"],
        "method": {"name": method.name, "version": method.version, "settings": settings},
        "schema": _schema(config),
        "seed": config.seed,
        "eps": config.eps,
        "delta": config.delta,
        "data": train.digest(),
        # So that a fit with seeded noise on the same records is never taken for a private one.
        "noise": "entropy" if config.dataset.private else "seeded",
        "class_shares": config.dataset.own,
    }


def of_samples(config: RunConfig, generator: str | None) -> Json:
    """`generator` is the digest of the fit's result."""
    return {
        "version": VERSIONS["samples"],
        "method": config.method.named(),
        "sampled_by": config.method.sampled_by,
        "schema": _schema(config),
        "seed": config.draw_seed,
        "generator": generator,
        "samples": config.samples,
        "warp_strength": config.warp_strength,
    }


def _schema(config: RunConfig) -> NamedSchema:
    schema = config.schema
    return {"shape": list(schema.shape), "classes": list(schema.classes), "size": schema.size}
