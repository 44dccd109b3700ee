"""The docs' table of small cohorts that are released without a schema."""

import statistics

from ppds_bench.core import Json
from scripts import common
from scripts.docs.markdown_tables import Lines, table

_FILES = {"actg": "ACTG 175", "flchain": "`flchain`"}


def _keeps_effect(release: Json) -> bool:
    """Whether the release's 95% interval lies wholly on the real estimate's side of no effect."""
    effect = release["effect"]
    if not effect or None in (effect["low"], effect["high"]):
        return False
    return all(effect[end] * effect["real"]["estimate"] > 0 for end in ("low", "high"))


@table
def small_cohorts() -> Lines:
    yield (
        *("Cohort", "ε", "Budget for facts", "Time's range spanned, least"),
        *("Flags lost, in all", "1-way TVD", "Effect found"),
    )
    for case, releases in common.load("analyses_without_schema")["cases"].items():
        name, epsilon = case.split(": ")
        yield (
            _FILES[name],
            epsilon,
            f"{statistics.mean(each['facts_share'] for each in releases):.0%}",
            f"{min(each['range_spanned'] for each in releases):.0%}",
            sum(len(each["flags_lost"]) for each in releases),
            f"{statistics.mean(each['tvd_1'] for each in releases):.3f}",
            f"{sum(map(_keeps_effect, releases))} of {len(releases)}",
        )
