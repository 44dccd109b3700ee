"""What a method promises to release, stated before it meets any record."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

Mechanism = Literal["sum", "gradient", "batch_feedback", "shard_feedback", "shard_vote", "adaptive"]
Guarantee = Literal["dp", "claimed", "none", "non_private"]
Neighbours = Literal["add_or_remove", "replace"]


@dataclass(frozen=True)
class Release:
    """One kind of noised answer in a `Plan`, and how often it may be asked for.

    `fit` asks for it by its `name`, `uses` times. The `mechanism` decides which call gives it:

    - `"sum"`: `PrivateData.noised_sum`, of all the records or of a batch at a `rate`.
    - `"gradient"`: `PrivateData.noised_gradient`, which is DP-SGD.
    - `"batch_feedback"`: `PrivateData.noised_feedback`.
    - `"shard_feedback"`: `PrivateData.critics`, then its `noised_feedback`. The `rate` is one over
      the number of shards.
    - `"shard_vote"`: `PrivateData.critics`, then its `noised_vote`.
    - `"adaptive"`: one total, of which each question takes a share. The questions are those of
      `marginals`, `row_queries`, `record_queries` and `noised_sum`. A share is a part of the
      budget's μ², which is proportional to ρ in zero-concentrated DP, so shares add up. A question
      that would take them past 1 is refused.
    """

    name: str
    """The name by which the method asks for it."""
    mechanism: Mechanism
    """What computes the answer and adds its noise."""
    uses: int = 1
    """How many answers the method may ask for."""
    rate: float = 1.0
    """The chance that one use reads a given record. Sampler and accountant both take it here."""
    share: float = 1.0
    """Relative weight in the budget. Plain Gaussian releases split μ² in these proportions."""
    per_class: bool = False
    """Each use reads one class, and each class has `uses` of its own (parallel composition)."""
    shards: int = 0
    """For `shard_vote`, the number of critics. All of them answer each use."""

    def __post_init__(self) -> None:
        if self.mechanism not in get_args(Mechanism):
            known = ", ".join(get_args(Mechanism))
            raise ValueError(f"there is no mechanism {self.mechanism!r}; choose from {known}")
        if self.uses < 1 or not 0 < self.rate <= 1 or not 0 < self.share < math.inf:
            raise ValueError(f"{self} needs uses ≥ 1, a rate in (0, 1] and a positive share")
        self._check_mechanism_rules()

    def _check_mechanism_rules(self) -> None:
        if self.mechanism in ("shard_vote", "adaptive") and self.rate != 1:
            raise ValueError(f"{self}: this mechanism reads every record, so its rate is 1")
        if self.mechanism == "adaptive" and self.uses != 1:
            raise ValueError(f"{self}: an adaptive release is one total, so it has one use")
        if self.shards < 0 or bool(self.shards) != (self.mechanism == "shard_vote"):
            raise ValueError(f"{self}: a vote needs shards, and nothing else takes them")
        if self.mechanism == "shard_feedback" and self.rate != 1 / round(1 / self.rate):
            raise ValueError(f"{self}: the rate must be one over the number of shards")
        if self.per_class and self.mechanism != "gradient":
            raise ValueError(f"{self}: only gradients can be released per class")


@dataclass(frozen=True)
class Plan:
    """All the releases that a fit will make."""

    releases: tuple[Release, ...] = ()
    raw_access: str | None = None
    """Set by a method that reads records without a mechanism: why it has no guarantee."""
    claimed_neighbours: Neighbours | None = None
    """Beside `raw_access`, for an outside program: the neighbours for which it claims its ε."""

    def __post_init__(self) -> None:
        if not all(isinstance(release, Release) for release in self.releases):
            raise ValueError("a plan takes a tuple of Release objects")
        if len({release.name for release in self.releases}) < len(self.releases):
            raise ValueError("the releases of a plan need distinct names")


@dataclass(frozen=True)
class Budget:
    """A plan with the noise that makes it cost `epsilon`."""

    plan: Plan
    epsilon: float
    delta: float
    multipliers: dict[str, float]
    """Release name → noise deviation per unit of sensitivity."""
    whole: bool = False
    """The plan is a part of a fit that is charged `epsilon`, whatever the plan alone costs."""

    @property
    def guarantee(self) -> Guarantee:
        if math.isinf(self.epsilon):
            return "non_private"
        if not self.plan.raw_access:
            return "dp"
        return "claimed" if self.plan.claimed_neighbours else "none"


REACH = "/reach"
"""Ends the name of the release that finds the clipping norm for another release's people."""
_REACH_SHARE = 0.06


def with_clip_estimates(plan: Plan) -> Plan:
    """Add a release for each sum of all the records, that estimates its clipping norm.

    Where people are the unit, their mean vectors are much shorter than a record's.
    """
    sums = [r for r in plan.releases if r.mechanism == "sum" and r.rate == 1]
    more = (replace(r, name=r.name + REACH, share=_REACH_SHARE * r.share) for r in sums)
    return replace(plan, releases=(*plan.releases, *more))
