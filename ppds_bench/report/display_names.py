"""The built-in names that a report orders and heads its tables by."""

from ppds_bench.core import published, registry

CLASSIFIERS = registry.groups("scorer")["all"]
"""The SoK's 13, which every table of scores has."""
SOK_METHODS = published.methods()
_LEADING_GROUPS = ("all", *list(registry.built_in("kind"))[1:])
"""The SoK's methods, and then those of each later kind of data."""
BUILT_IN = list(
    dict.fromkeys(m for g in _LEADING_GROUPS for m in registry.groups("method").get(g, ()))
)
BASELINES = registry.groups("method")["baselines"]
ATTACKS = registry.groups("metric")["membership"]


def display_name(kind: registry.PartType, key: str, data_kind: str = "") -> str:
    """Return the name to print for a built-in, such as DP-MERF for dp_merf.

    A config may give another name in its section for one kind of data, `data_kind`.
    """
    entry = registry.built_in(kind).get(key)
    return str(entry.for_kind(data_kind).get("label", key)) if entry else key


def scorer_heading(scorer: str) -> str:
    """Return the column heading for a scorer."""
    return display_name("scorer", scorer)


def method_position(method: str) -> int:
    """Return a method's position in tables: the benchmark's methods first, the baselines last."""
    if method in BASELINES:
        return len(BUILT_IN) + 1 + BASELINES.index(method)
    return BUILT_IN.index(method) if method in BUILT_IN else len(BUILT_IN)
