"""The docs' table of small cohorts that are released without a schema."""

import statistics

from ppds_bench.core import Json
from scripts import common
from scripts.docs.markdown_tables import Lines, table

_FILES = {"actg": "ACTG 175", "flchain": "`flchain`"}


def _bounded_effects(releases: list[Json]) -> list[Json]:
    """Those of the releases that gave an interval with two ends."""
    effects = (release["effect"] for release in releases)
    return [each for each in effects if each and None not in (each["low"], each["high"])]


def _is_kept(effect: Json) -> bool:
    """Whether the 95% interval lies wholly on the real estimate's side of no effect."""
    return all(effect[end] * effect["real"]["estimate"] > 0 for end in ("low", "high"))


def _holds_real(effect: Json) -> bool:
    return bool(effect["low"] <= effect["real"]["estimate"] <= effect["high"])


@table
def small_cohorts() -> Lines:
    yield (
        *("Cohort", "ε", "Effect kept", "Real estimate held", "Time's range: median, least"),
        *("Flags lost", "Constant columns", "Budget for facts", "1-way TVD"),
    )
    for case, releases in common.load("analyses_without_schema")["cases"].items():
        name, epsilon = case.split(": ")
        effects, spans = _bounded_effects(releases), [each["range_spanned"] for each in releases]
        yield (
            _FILES[name],
            epsilon,
            f"{sum(map(_is_kept, effects))} of {len(releases)}",
            f"{sum(map(_holds_real, effects))} of {len(releases)}",
            f"{statistics.median(spans):.0%}, {min(spans):.0%}",
            sum(len(each["flags_lost"]) for each in releases),
            sum(len(each["constant"]) for each in releases),
            f"{statistics.mean(each['facts_share'] for each in releases):.0%}",
            f"{statistics.mean(each['tvd_1'] for each in releases):.3f}",
        )
