"""The built-in names that a report orders and heads its tables by."""

from ppds_bench.core import published, registry

CLASSIFIERS = registry.groups("scorer")["all"]
"""The SoK's 13, which every table of scores has."""
SOK_METHODS = published.methods()
BUILT_IN = list(dict.fromkeys(m for g in ("all", "tables") for m in registry.groups("method")[g]))
BASELINES = registry.groups("method")["baselines"]
TABLE_SCORERS = registry.groups("scorer", "tables")["all"]
TABLE_METRICS = ("auroc", "r2", "tvd_1", "tvd_2", "tvd_3")
"""Those that a table's summary has."""
ATTACKS = registry.groups("metric")["membership"]


def printed(kind: registry.PartType, key: str) -> str:
    """Return the name to print for a built-in, such as DP-MERF for dp_merf."""
    entry = registry.built_in(kind).get(key)
    return str(entry.fields.get("label", key)) if entry else key


def head(scorer: str) -> str:
    """Return the column heading for a scorer."""
    return printed("scorer", scorer)


def place(method: str) -> int:
    """Return a method's position in tables: the benchmark's methods first, the baselines last."""
    if method in BASELINES:
        return len(BUILT_IN) + 1 + BASELINES.index(method)
    return BUILT_IN.index(method) if method in BUILT_IN else len(BUILT_IN)
