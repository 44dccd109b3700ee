"""The shorter plans that games play in place of a method's full one. Each costs the same ε."""

import math
from collections.abc import Callable
from dataclasses import replace

from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.plan import Budget, Release

MOST_USES = 20_000
"""Of each release, in a game of one run."""
MOST_CALLS = 64
"""Of each release, in a game of many runs that keeps the sampling."""
IMAGES_AT_ONCE = 4000
"""One call asks the secret critics about this many images, and each image is a use."""
VOTES_AT_ONCE, _MOST_VOTERS = 100, 32
"""The number of voters does not bear on ε."""
_FEWEST_READS = 10
"""Of the target, on average, in a release that is played as it was planned."""
_RAISED_RATE = 0.1
"""As high as leaves a sampler room to be wrong tenfold."""


def is_sampled(budget: Budget) -> bool:
    """Whether the claim relies on sampling."""
    return budget.guarantee == "dp" and any(r.rate < 1 for r in budget.plan.releases)


def is_gaussian(budget: Budget) -> bool:
    """Whether the claim is that of one Gaussian mechanism."""
    return budget.guarantee == "dp" and bool(budget.plan.releases) and not is_sampled(budget)


def calls(budget: Budget) -> int:
    """How often a run that makes every planned release calls the handle."""
    return sum(math.ceil(r.uses / _uses_per_call(r)) for r in budget.plan.releases)


def for_mechanisms(full: Budget) -> Budget:
    """The budget for the game on the mechanisms, without sampling.

    Each release once, on every record. A lone sum keeps a second use for outer products.
    """
    most = 2 if [r.mechanism for r in full.plan.releases] == ["sum"] else 1
    return _recalibrated(full, lambda r: replace(r, uses=min(r.uses, most), rate=1.0))


def for_canaries(full: Budget) -> Budget:
    return _recalibrated(full, lambda r: replace(r, uses=min(r.uses, MOST_USES)))


def for_sampling(full: Budget) -> Budget:
    """The budget for the game on the sampling.

    A release that is too long, or seldom reads the target, gets few uses at a high rate.
    """

    def shortened(release: Release) -> Release:
        uses = min(release.uses, MOST_CALLS * _uses_per_call(release))
        if uses == release.uses and uses * release.rate >= _FEWEST_READS:
            return release
        return replace(release, uses=uses, rate=max(release.rate, _RAISED_RATE))

    return _recalibrated(full, shortened)


def _uses_per_call(release: Release) -> int:
    return {"shard_feedback": IMAGES_AT_ONCE, "shard_vote": VOTES_AT_ONCE}.get(release.mechanism, 1)


def _recalibrated(full: Budget, change: Callable[[Release], Release]) -> Budget:
    releases = (replace(change(r), shards=min(r.shards, _MOST_VOTERS)) for r in full.plan.releases)
    plan = replace(full.plan, releases=tuple(releases))
    return calibrate(plan, full.epsilon, full.delta)
