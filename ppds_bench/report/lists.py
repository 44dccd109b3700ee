"""The built-in names that a report orders and heads its tables by."""

from ppds_bench.core import published, registry

CLASSIFIERS = registry.groups("scorer")["all"]
"""The SoK's 13, which every table of scores has."""
SOK_METHODS = published.methods()
BUILT_IN = registry.groups("method")["all"]
ATTACKS = registry.groups("metric")["membership"]


def head(scorer: str) -> str:
    entry = registry.built_in("scorer").get(scorer)
    return str(entry.fields.get("label", scorer)) if entry else scorer


def place(method: str) -> int:
    """The benchmark's methods come first, and the baselines last."""
    baselines = registry.groups("method")["baselines"]
    if method in baselines:
        return len(BUILT_IN) + 1 + baselines.index(method)
    return BUILT_IN.index(method) if method in BUILT_IN else len(BUILT_IN)
