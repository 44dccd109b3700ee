"""The ledger: the one call that adds noise is the call that charges for it."""

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ppds_bench.core import PrivacyError
from ppds_bench.core.facts import RECORD
from ppds_bench.privacy.accounting import spent_epsilon
from ppds_bench.privacy.plan import Budget, Mechanism, Release
from ppds_bench.privacy.stream import SecretStream, Values

_ROUNDING = 1e-12
"""By how much the shares of an adaptive release may pass 1, as sums of floats."""
_MOST_NORM = 1e30
"""Past this, or below one over it, floats could overflow and take the noise with them."""


class Ledger:
    """Adds the noise of each release, and counts its uses against the plan."""

    def __init__(self, budget: Budget, stream: SecretStream) -> None:
        self.budget = budget
        self.stream = stream
        self._releases = {release.name: release for release in budget.plan.releases}
        # Release name → the class that was read (None for all of them) → uses so far.
        self._uses: dict[str, dict[int | None, int]] = {name: {} for name in self._releases}
        self._spent: dict[str, float] = {}

    def planned(self, name: str, *mechanisms: Mechanism) -> Release:
        release = self._releases.get(name)
        if release is None or release.mechanism not in mechanisms:
            raise PrivacyError(f"The privacy plan has no {mechanisms[0]} release named {name!r}.")
        return release

    def release(
        self,
        release: Release,
        exact: Values,
        sensitivity: float,
        *,
        uses: int = 1,
        label: int | None = None,
        share: float | None = None,
        select: bool = False,
        laplace: bool = False,
    ) -> Values:
        """Charge `uses` of the release, and return `exact` with its noise.

        An adaptive release is charged a `share` of its μ² instead. With `select`, `exact` holds
        scores that each move by at most `sensitivity`, and the answer marks the winner alone.
        With `laplace`, the noise is Laplace's, and `sensitivity` is in the L1 norm.
        """
        multiplier = self.budget.multipliers[release.name]
        if release.per_class != (label is not None):
            raise PrivacyError(f"Release {release.name!r} takes a label only if it is per class.")
        if not sensitivity > 0 or (multiplier and not 1 / _MOST_NORM <= sensitivity <= _MOST_NORM):
            raise PrivacyError(f"Release {release.name!r} needs a finite, positive clipping norm.")
        is_adaptive = release.mechanism == "adaptive"
        if is_adaptive != (share is not None) or ((select or laplace) and not is_adaptive):
            raise PrivacyError(f"Release {release.name!r} takes a share only if it is adaptive.")
        if share is not None:
            self._charge(release.name, share)
            multiplier /= math.sqrt(share)
            if laplace and multiplier:
                assert isinstance(exact, np.ndarray)
                scale = sensitivity / laplace_epsilon(1 / multiplier)
                return self.stream.laplace_noised(exact, scale)
            if select:
                assert isinstance(exact, np.ndarray)
                scale = 2 * sensitivity / selection_epsilon(1 / multiplier) if multiplier else 0.0
                return self.stream.winner(exact, scale)
            return self.stream.noised(exact, multiplier * sensitivity) if multiplier else exact
        used = self._uses[release.name].get(label, 0) + uses
        if used > release.uses:
            raise PrivacyError(f"Release {release.name!r} has had its {release.uses} planned uses.")
        self._uses[release.name][label] = used
        if not multiplier:
            return exact
        return self.stream.noised(exact, multiplier * sensitivity)

    def _charge(self, name: str, share: float) -> None:
        """Shares may follow earlier answers, so the receipt states the total, whatever is left."""
        spent = self._spent.get(name, 0.0) + float(share)
        if not (share > 0 and spent <= 1 + _ROUNDING):
            raise PrivacyError(f"Release {name!r} cannot pay a share of {share:.3g} any more.")
        self._spent[name], self._uses[name][None] = spent, 1

    @property
    def uses(self) -> dict[str, int]:
        """Uses that any one record has been exposed to: for classes, the most of any class."""
        return {name: max(parts.values(), default=0) for name, parts in self._uses.items()}

    def receipt(self) -> dict[str, Any]:
        noise = "seeded" if self.stream.seeded else "entropy"
        return {**receipt(self.budget, self.uses), "noise": noise}

    def state_dict(self) -> dict[str, Any]:
        return {
            "terms": {
                "epsilon": self.budget.epsilon,
                "delta": self.budget.delta,
                "releases": [asdict(release) for release in self.budget.plan.releases],
                "raw_access": bool(self.budget.plan.raw_access),
            },
            "multipliers": self.budget.multipliers,
            "uses": self._uses,
            "spent": self._spent,
            "stream": self.stream.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Past uses are priced at the noise that they had, so the fit goes on with that noise."""
        if not same_terms(self.budget, state):
            raise PrivacyError(
                "The checkpoint was made under another privacy plan or budget. "
                "Delete its folder under the store's work/ to start again: on private data that "
                "needs refit=true, and spends ε again."
            )
        self.budget = replace(self.budget, multipliers=state["multipliers"])
        self._uses, self._spent = state["uses"], state.get("spent", {})
        self.stream.load_state_dict(state["stream"])


def selection_epsilon(mu: float) -> float:
    """The ε₀ at which a selection costs `mu`. docs/table-privacy.md has the argument."""
    from scipy.special import log_ndtr

    return float(2 * (log_ndtr(mu / 2) - log_ndtr(-mu / 2)))


def laplace_epsilon(mu: float) -> float:
    """The pure ε₀ that costs `mu`. Its privacy loss lies in an interval of width 2ε₀."""
    return selection_epsilon(mu) / 2


def same_terms(budget: Budget, state: dict[str, Any]) -> bool:
    """Whether a ledger saved `state` under this budget. A field that it lacks has its default."""
    terms, plan = state["terms"], budget.plan
    return (
        (terms["epsilon"], terms["delta"]) == (budget.epsilon, budget.delta)
        and tuple(Release(**fields) for fields in terms["releases"]) == plan.releases
        and terms["raw_access"] == bool(plan.raw_access)
    )


def receipt(budget: Budget, uses: dict[str, int]) -> dict[str, Any]:
    """The privacy statement of a fit that made each release `uses[name]` times, as JSON values."""
    private = budget.guarantee == "dp"
    claimed = budget.guarantee == "claimed" and budget.plan.claimed_neighbours
    # On private data a fit costs its whole ε, which is known before any record is read.
    epsilon = budget.epsilon if budget.whole else spent_epsilon(budget, uses) if private else None
    return {
        "guarantee": budget.guarantee,
        "epsilon": epsilon if private else None,
        "nominal_epsilon": None if math.isinf(budget.epsilon) else budget.epsilon,
        "delta": budget.delta if private or claimed else None,
        "neighbours": claimed or "add_or_remove",
        "unit": RECORD,
        "caveat": budget.plan.raw_access,
        "releases": [
            {
                "name": release.name,
                "mechanism": release.mechanism,
                "uses": uses[release.name],
                "rate": release.rate,
                "per_class": release.per_class,
                "noise_multiplier": budget.multipliers[release.name],
            }
            for release in budget.plan.releases
        ],
    }
