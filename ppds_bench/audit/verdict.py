"""Combines an audit's games into one bound, a verdict and warnings."""

import math
from typing import TYPE_CHECKING

from ppds_bench.core import Json

if TYPE_CHECKING:
    from ppds_bench.privacy.plan import Plan


def combine_games(claimed: float, games: list[Json], plan: "Plan", steps: int) -> Json:
    """The bound, the verdict and the warnings, for games on fits of `plan` cut to `steps`."""
    best = max(games, key=lambda game: game["epsilon_lower"])
    ceiling = max(game["epsilon_ceiling"] for game in games)
    unread = _unread(plan, steps)
    if best["epsilon_lower"] > claimed:
        verdict = "violated"
    else:
        verdict = "inconclusive" if ceiling <= claimed or unread else "not refuted"
    return {
        "epsilon_lower": best["epsilon_lower"],
        "assumes": best["assumes"],
        "epsilon_lower_any_curve": max(game["epsilon_lower_any_curve"] for game in games),
        "epsilon_ceiling": ceiling,
        "verdict": verdict,
        "warnings": _warnings(claimed, games, plan.raw_access) + unread,
    }


def _unread(plan: "Plan", steps: int) -> list[str]:
    """A warning if a black-box fit, which keeps its sampling rate, seldom reads the target."""
    reads = sum(release.rate * min(release.uses, steps) for release in plan.releases)
    if not plan.releases or reads >= 1:
        return []
    return [
        f"A shrunk fit reads the target only {reads:.2g} times on average, so this audit could "
        "hardly have refuted the claim, whatever its ceiling. Leave out --black-box, or raise the "
        "batch size."
    ]


def _warnings(claimed: float, games: list[Json], raw_access: str | None) -> list[str]:
    if math.isinf(claimed):
        return ["eps=inf claims nothing, so nothing can be refuted. The bound is what leaked."]
    warnings = [f"This ε is only nominal: {raw_access}."] if raw_access else []
    if any(game["name"] == "generator" and game["false_positives"] for game in games):
        warnings.append(
            "A fit did not repeat from the same seed and answers, which weakens the games. "
            "Draw the method's random numbers from PyTorch's global generator."
        )
    powerless = [game["name"] for game in games if game["epsilon_ceiling"] <= claimed]
    if len(powerless) == len(games):
        warnings.append(
            "Even a faultless attack could not have refuted this ε in so few runs. "
            "Use more --runs, or audit a smaller eps."
        )
    elif powerless:
        warnings.append(
            f"These games could not have refuted the claim, as their ceiling is below it: "
            f"{', '.join(powerless)}."
        )
    return warnings
