"""The SoK's names for budgets."""

import functools
import math

from omegaconf import OmegaConf

from ppds_bench.config.files import choices, read_choice
from ppds_bench.core import Json
from ppds_bench.core.registry import CONFIGS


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
    delta = OmegaConf.load(CONFIGS / "config.yaml").delta
    return {name: read_choice("scenario", name) | {"delta": delta} for name in choices("scenario")}
